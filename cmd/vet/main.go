// Command vet decides on evidence whether a third-party MCP server may be used.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// exitStatus is the same in every format. As an error it ends a command that has already said why.
type exitStatus int

const (
	exitPass exitStatus = iota
	exitRefused
	exitFailed
	exitReview
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// version is set by make dist.
var version = "unreleased"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends vet at once, and its sandboxes with it
	os.Exit(int(statusOf(rootCommand().ExecuteContext(ctx), os.Stderr)))
}

func rootCommand() *cobra.Command {
	app := &app{}
	root := &cobra.Command{
		Use: "vet", Short: "Vet third-party MCP servers: pin, scan, run with no network, then sign or reject",
		Long: `vet pins an MCP server, scans it, runs it with no network, and signs or rejects it.

Exit status: 0 pass, 1 reject or refused, 2 vet could not do its job, 3 a person must look.
State lives in $VET_HOME (default: ~/.local/share/vet).`,
		Version: version, SilenceUsage: true, SilenceErrors: true, PersistentPreRunE: app.prepare,
	}
	root.PersistentFlags().StringVar(&app.format, "format", formatText, "text or json; submit and scan also have sarif, markdown and html, and rescan has markdown")
	root.PersistentFlags().StringVar(&app.policyFile, "policy", "", "the policy `file` (default: $VET_POLICY, else policy.yaml in $VET_HOME)")
	root.PersistentFlags().StringVar(&app.otherRegistry, "registry", os.Getenv("VET_REGISTRY"),
		"a service's `URL`, with $VET_TOKEN; for scan and a dry run also a state folder, and for run an OCI repository (default: $VET_REGISTRY)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  next: %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(app.submitCommand(), app.scanCommand(), app.runCommand(), app.configCommand(), app.publishCommand(),
		app.lockCommand(), app.rescanCommand(), app.diffCommand(), app.dbCommand(), app.initCommand(), app.listCommand(), app.showCommand(), app.verifyCommand(),
		app.approveCommand(), app.rejectCommand(), app.revokeCommand(), app.waiveCommand(), app.auditCommand(), app.doctorCommand(), app.explainCommand(),
		app.serveCommand(), app.workerCommand(), app.tokenCommand(), app.keyCommand(), app.backupCommand(), app.restoreCommand(), app.pruneCommand())
	return root
}

func statusOf(err error, stderr io.Writer) exitStatus {
	var status exitStatus
	var refusal *registry.Refusal
	switch {
	case err == nil:
		return exitPass
	case errors.As(err, &status):
		return status
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted; nothing was signed")
	}
	printError(stderr, err)
	if errors.As(err, &refusal) {
		return exitRefused
	}
	return exitFailed
}

// printError escapes an error, which may quote a server, and indents its later lines.
func printError(w io.Writer, err error) {
	for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
		if i == 0 {
			line = "vet: " + line
		} else if !strings.HasPrefix(line, "  | ") && !strings.HasPrefix(line, "  next: ") {
			line = "  | " + strings.TrimSpace(line)
		}
		fmt.Fprintln(w, safetext.Shown(line))
	}
}
