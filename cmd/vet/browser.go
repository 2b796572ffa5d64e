package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
)

// sendToBrowser prints a URL, and opens it if there is a browser. The URL is one argument, and reaches no shell.
func sendToBrowser(cmd *cobra.Command, address string, takesPaste bool) {
	fmt.Fprintf(cmd.ErrOrStderr(), "Sign in at:\n\n  %s\n\n", safetext.Line(address))
	if takesPaste {
		fmt.Fprintln(cmd.ErrOrStderr(),
			"If your browser is on another machine, paste here the address at which it ends.")
	}
	words := strings.Fields(os.Getenv("BROWSER"))
	if len(words) == 0 {
		words = systemBrowser()
	}
	if len(words) == 0 {
		return
	}
	if at := slices.Index(words, "%s"); at > 0 {
		words[at] = address
	} else {
		words = append(words, address)
	}
	if err := exec.Command(words[0], words[1:]...).Start(); err != nil {
		printError(cmd.ErrOrStderr(), fmt.Errorf("open the browser: %w", err))
	}
}

// systemBrowser returns the command that opens a URL on this machine, or nil if it has no screen.
func systemBrowser() []string {
	switch {
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}
