package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/tree"
)

const (
	browserFolder = "/usr/lib/chromium"
	// browserEngine is the real executable. Every usual name leads to browserScript, which starts it.
	browserEngine = "chromium-bin"
)

var crashHandler = path.Base(sandbox.CrashHandler)

// browserScript makes the browser work where it is. It has no screen and no message bus, and cannot make a sandbox
// of its own inside vet's. The other flags keep it from calling its makers, which would be held against the server.
const browserScript = `#!/bin/sh
export DBUS_SYSTEM_BUS_ADDRESS=disabled: DBUS_SESSION_BUS_ADDRESS=disabled:
exec ` + browserFolder + "/" + browserEngine + ` --no-sandbox --headless --disable-gpu --disable-quic \
  --no-first-run --disable-background-networking --disable-component-update --disable-sync --password-store=basic \
  --component-updater=url-source=data:, "$@"
`

const fontSettings = `<?xml version="1.0"?>
<fontconfig><dir>/usr/share/fonts</dir><cachedir>/tmp/fontconfig</cachedir></fontconfig>
`

// browserPaths are the real executables that packages of Chromium and Google Chrome install.
var browserPaths = []string{
	"/usr/lib/chromium/chromium",
	"/usr/lib64/chromium-browser/chromium-browser",
	"/usr/lib/chromium-browser/chromium-browser",
	"/opt/google/chrome/chrome",
}

// fontPatterns find a small set of fonts. With none at all, the browser cannot lay out a page.
var fontPatterns = []string{"DejaVu*.ttf", "Liberation*.ttf", "NotoSans-*.ttf"}

// loadedByBrowser are the libraries that the browser opens by itself, so that ldd does not list them.
var loadedByBrowser = []string{"libsoftokn3.so", "libfreebl3.so", "libfreeblpriv3.so", "libnssckbi.so"}

var browserVersion = regexp.MustCompile(`\d+(\.\d+){3}`)

// browser returns a layer with the host's Chromium or Chrome.
func (c Cache) browser(ctx context.Context) (Runtime, error) {
	found := slices.IndexFunc(browserPaths, isFile)
	if found < 0 {
		return Runtime{}, errors.New("this machine has no Chromium or Google Chrome to copy\n" +
			"  next: install one from a package that is no snap, as with apt install chromium, then submit again")
	}
	executable := browserPaths[found]
	printed, err := hostOutput(ctx, executable, "--version")
	if err != nil {
		return Runtime{}, fmt.Errorf("this machine's browser does not work: %w", err)
	}
	return c.addition(interpreter{
		name:      runtimes.Browser,
		version:   browserVersion.FindString(string(printed)),
		identity:  []string{loaderCache, executable},
		key:       browserScript + fontSettings,
		copyFiles: func(w *tree.Writer) error { return copyBrowser(ctx, w, executable) },
	})
}

func copyBrowser(ctx context.Context, w *tree.Writer, executable string) error {
	from := filepath.Dir(executable)
	without := []string{filepath.Base(executable), "*sandbox", "libVkLayer*", "cron", "extensions", "*.sh"}
	if err := copyHostFolder(w, inLayer(browserFolder), from, without...); err != nil {
		return err
	}
	if err := w.CopyFile(inLayer(path.Join(browserFolder, browserEngine)), executable); err != nil {
		return err
	}
	// The browser would try to make this folder, which would be asked for as a right.
	if err := w.Folder(inLayer(browserFolder) + "/extensions"); err != nil {
		return err
	}
	if err := addBrowserNames(w); err != nil {
		return err
	}
	if err := addFonts(w); err != nil {
		return err
	}
	binaries := []string{executable, filepath.Join(from, crashHandler)}
	listing, _ := hostOutput(ctx, "ldd", executable)
	_, libcFolder := parseLdd(string(listing))
	for _, name := range loadedByBrowser {
		file := firstFile(filepath.Join(libcFolder, name), filepath.Join(libcFolder, "nss", name))
		if file == "" {
			continue
		}
		if err := w.CopyFile(libraryInLayer(name, libcFolder), file); err != nil {
			return err
		}
		binaries = append(binaries, file)
	}
	return addLibraries(ctx, w, binaries)
}

// addBrowserNames puts the browser wherever a server looks for one. Its own programs go on the PATH too, which is
// where a right to start a program is looked up.
func addBrowserNames(w *tree.Writer) error {
	script := strings.NewReader(browserScript)
	if err := w.File(inLayer(sandbox.Browser), 0o755, script.Size(), script); err != nil {
		return err
	}
	links := map[string]string{
		"opt/google/chrome/chrome": sandbox.Browser,
		"usr/bin/" + browserEngine: path.Join(browserFolder, browserEngine),
		"usr/bin/" + crashHandler:  sandbox.CrashHandler,
	}
	for _, name := range runtimes.BrowserNames {
		if name != runtimes.Browser {
			links["usr/bin/"+name] = sandbox.Browser
		}
	}
	for name, target := range links {
		if err := w.Link(name, target); err != nil {
			return err
		}
	}
	return nil
}

func addFonts(w *tree.Writer) error {
	for _, pattern := range fontPatterns {
		flat, _ := filepath.Glob("/usr/share/fonts/*/" + pattern)
		nested, _ := filepath.Glob("/usr/share/fonts/*/*/" + pattern)
		for _, file := range slices.Concat(flat, nested) {
			if err := w.CopyFile("usr/share/fonts/"+filepath.Base(file), file); err != nil {
				return err
			}
		}
		if len(flat)+len(nested) > 0 {
			return w.Text("etc/fonts/fonts.conf", fontSettings)
		}
	}
	return errors.New("this machine has no fonts for it\n  next: install DejaVu or Liberation, then submit again")
}

// firstFile returns the first of some paths that exists, if any does.
func firstFile(paths ...string) string {
	for _, file := range paths {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}
