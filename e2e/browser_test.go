package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"vet.invalid/vet/e2e/testenv"
)

const (
	desktopWidth = 1280
	phoneWidth   = 320
)

// browser is one tab of a headless Chromium that can reach only loopback. It is worked by the keyboard alone,
// so whatever a test gets done shows that it can be done that way.
type browser struct {
	*testing.T
	tab    context.Context // it is how chromedp names a tab
	status int             // of the last page
	axe    string          // its source, once it has been needed
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	needPrograms(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("lang", "en-US"),
		chromedp.IgnoreCertErrors,
	)
	program, quit := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(program)
	t.Cleanup(func() {
		closeTab()
		quit()
	})
	must(t, chromedp.Do(tab, chromedp.EmulateViewport(desktopWidth, 900)))
	return &browser{T: t, tab: tab}
}

// inBrowser takes one step, and returns its result.
func inBrowser[T any](b *browser, step chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, step)
	must(b.T, err)
	return result
}

func evaluate[T any](b *browser, format string, values ...any) T {
	b.Helper()
	return inBrowser(b, chromedp.Evaluate[T](fmt.Sprintf(format, values...), chromedp.EvalAwaitPromise))
}

// load takes a step that leads to another page, and returns its text.
func (b *browser) load(step chromedp.Action[chromedp.Void]) string {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, step)
	must(b.T, err)
	b.status = int(response.Status)
	// A field takes its focus with the first frame.
	evaluate[bool](b, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
	return b.text("body")
}

func (b *browser) open(address string) string {
	b.Helper()
	return b.load(chromedp.Navigate(address))
}

func (b *browser) reload() string {
	b.Helper()
	return b.load(chromedp.Reload())
}

func (b *browser) address() string { return evaluate[string](b, "location.href") }

// text returns what is shown of each element that a selector picks.
func (b *browser) text(selector string) string {
	b.Helper()
	return evaluate[string](b, `[...document.querySelectorAll(%q)].map((e) => e.innerText).join("\n")`, selector)
}

// value returns what a field holds, or for a checkbox, "true" or "false".
func (b *browser) value(selector string) string {
	b.Helper()
	const read = `{ const e = document.querySelector(%q); e.type == "checkbox" ? "" + e.checked : e.value }`
	return evaluate[string](b, read, selector)
}

// tabTo presses Tab until an element has the focus, which must then be visible.
func (b *browser) tabTo(selector string) {
	b.Helper()
	for presses := range 600 {
		if !evaluate[bool](b, "document.activeElement === document.querySelector(%q)", selector) {
			inBrowser(b, chromedp.KeyEvent("\t"))
			continue
		}
		const isUnmarked = `document.body.matches(".service") &&
			getComputedStyle(document.activeElement).outlineStyle == "none"`
		if presses > 0 && evaluate[bool](b, isUnmarked) {
			b.Errorf("%s does not show that it has the focus", selector)
		}
		return
	}
	b.Fatalf("the keyboard does not reach %s:\n%s", selector, b.text("body"))
}

// press follows a link or presses a button, and returns the text of the next page.
func (b *browser) press(selector string) string {
	b.Helper()
	b.tabTo(selector)
	return b.load(chromedp.KeyEvent("\r"))
}

// toggle changes a checkbox, or opens a section.
func (b *browser) toggle(selector string) {
	b.Helper()
	b.tabTo(selector)
	inBrowser(b, chromedp.KeyEvent(" "))
}

// fill replaces what a field holds. A date or a choice is set at once, since its keys depend on the system.
func (b *browser) fill(selector, text string) {
	b.Helper()
	b.tabTo(selector)
	if evaluate[bool](b, `document.activeElement.matches("select, [type=date]")`) {
		evaluate[string](b, "document.activeElement.value = %q", text)
		return
	}
	evaluate[string](b, `document.activeElement.value = ""`)
	inBrowser(b, chromedp.KeyEvent(text))
}

// source returns another page of the site as the browser's session gets it, and leaves the browser where it is.
func (b *browser) source(path string) string {
	b.Helper()
	origin := evaluate[string](b, "location.origin")
	found, err := chromedp.Call(b.tab, network.GetCookies, network.GetCookiesParams{})
	must(b.T, err)
	request, err := http.NewRequest(http.MethodGet, origin+path, nil)
	must(b.T, err)
	for _, cookie := range found.Cookies {
		request.AddCookie(&http.Cookie{Name: cookie.Name, Value: cookie.Value})
	}
	response, err := http.DefaultClient.Do(request)
	must(b.T, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(b.T, err)
	if response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s", path, response.Status)
	}
	return string(page)
}

// dropCookie forgets a cookie of the present page, as a browser does when that has run out.
func (b *browser) dropCookie(name string) {
	b.Helper()
	_, err := chromedp.Call(b.tab, network.DeleteCookies, network.DeleteCookiesParams{Name: name, URL: b.address()})
	must(b.T, err)
}

// inspect requires that axe finds nothing serious on the present page, in light and in dark and on a phone,
// and that on a phone the page does not scroll sideways and has no narrow field.
// With $VET_SCREENSHOTS set to a folder, it leaves pictures there.
func (b *browser) inspect(name string) {
	b.Helper()
	evaluate[bool](b, "%s; true", b.axeSource())
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", desktopWidth}, {"dark", phoneWidth}, {"light", phoneWidth}, {"light", desktopWidth}} {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme})
		must(b.T, err)
		inBrowser(b, chromedp.EmulateViewport(view.width, 900))
		if faults := evaluate[[]string](b, "%s", findFaults); len(faults) > 0 {
			b.Errorf("%s, %s at %d:\n%s", name, view.scheme, view.width, strings.Join(faults, "\n"))
		}
		if folder := os.Getenv("VET_SCREENSHOTS"); folder != "" {
			file := filepath.Join(folder, fmt.Sprintf("%s-%s-%d.png", name, view.scheme, view.width))
			must(b.T, os.WriteFile(file, inBrowser(b, chromedp.FullScreenshot(100)), 0o644))
		}
	}
}

const findFaults = `axe.run({resultTypes: ["violations"]}).then(({violations}) => [
  ...violations.filter((v) => v.impact == "serious" || v.impact == "critical")
    .map((v) => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary),
  ...(document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : []),
  ...[...document.querySelectorAll("input:not([type=checkbox]), select, textarea")]
    .filter((e) => innerWidth < 400 && e.checkVisibility() && e.offsetWidth < 180).map((e) => e.name + " is cramped"),
])`

func (b *browser) axeSource() string {
	if b.axe == "" {
		b.axe = read(b.T, npmInstall(b.T, "axe-core@4.11.0")+"/node_modules/axe-core/axe.min.js")
	}
	return b.axe
}

// npmInstall returns a new folder that has a package in its node_modules.
func npmInstall(t *testing.T, spec string) string {
	t.Helper()
	testenv.NeedNpmPackage(t, spec)
	dir := t.TempDir()
	install := exec.Command("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", dir, spec)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

// signInWith signs a new browser in with the token of one of a service's people.
func (s *served) signInWith(person *user) *browser {
	person.Helper()
	b := newBrowser(person.T)
	b.open(s.url + "/sign-in")
	b.fill("#token", regexp.MustCompile(`vet_\w+`).FindString(strings.Join(person.env, " ")))
	b.press("main button")
	return b
}
