package build

import (
	"os"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
)

func scriptIn(dir, event string) sandbox.Script {
	return sandbox.Script{Name: event + " " + dir, Dir: inApp(dir), Env: []string{"npm_lifecycle_event=" + event}}
}

func appBeforeScripts(t *testing.T, files pintest.Files) App {
	t.Helper()
	root, err := os.OpenRoot(pintest.Folder(t, files))
	pintest.Must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return App{Root: root}
}

func TestScriptsAreKeptInTheOrderOfAnInstall(t *testing.T) {
	var names []string
	for _, script := range KeptScripts([]sandbox.Script{
		scriptIn(".", "preinstall"),
		scriptIn(".", "prepare"),
		scriptIn("node_modules/a", "postinstall"),
		scriptIn("node_modules/b", "install"),
		scriptIn("node_modules/b/node_modules/c", "install"),
		{Name: "build of a wheel"},
	}) {
		names = append(names, script.Name)
	}
	pintest.Equal(t, "scripts", names, []string{
		"install node_modules/b/node_modules/c", "install node_modules/b", "postinstall node_modules/a", "preinstall .",
	})
}

func TestWhichScriptsBuildARequiredModule(t *testing.T) {
	app := appBeforeScripts(t, pintest.Files{
		"node_modules/.package-lock.json":       `{"packages": {"node_modules/optional": {"optional": true}}}`,
		"node_modules/source/binding.gyp":       "{}",
		"node_modules/optional/binding.gyp":     "{}",
		"node_modules/prebuilt/binding.gyp":     "{}",
		"node_modules/prebuilt/linux/a.node":    "\x7fELF",
		"node_modules/for-windows/binding.gyp":  "{}",
		"node_modules/for-windows/win32/a.node": "MZ",
		"node_modules/plain/index.js":           "",
	})
	for name, want := range map[string]bool{
		"source": true, "for-windows": true, "optional": false, "prebuilt": false, "plain": false,
	} {
		pintest.Equal(t, name, app.BuildsRequiredModule(scriptIn("node_modules/"+name, "install")), want)
	}
}

func TestOutputIsSettled(t *testing.T) {
	original := pintest.Folder(t, pintest.Files{
		"package.json": "as published", "a/package.json": "as published",
		"same.js": "1", "edited.js": "1", "given.o": "1",
	})
	app := appBeforeScripts(t, pintest.Files{
		"package.json": "rewritten", "same.js": "1", "edited.js": "2", "given.o": "1",
		"build/Release/a.node": "module", "build/Release/obj.target/a.o": "object", "build/Makefile": "rules",
	})
	made, err := app.SettleOutput(original)
	pintest.Must(t, err)
	pintest.Equal(t, "made", made, []string{"build/Release/a.node", "edited.js"})
	pintest.Equal(t, "files", pintest.Read(t, app.Name()), pintest.Files{
		"package.json": "as published", "a/package.json": "as published",
		"same.js": "1", "edited.js": "2", "given.o": "1",
		"build/Release/a.node": "module",
	})
}

func TestALinkThatAScriptLeavesIsNotFollowedOutOfApp(t *testing.T) {
	outside := pintest.Folder(t, pintest.Files{"package.json": "the host's"})
	original := pintest.Folder(t, pintest.Files{"a/package.json": "as published"})
	app := appBeforeScripts(t, pintest.Files{"a": "-> " + outside})
	if _, err := app.SettleOutput(original); err == nil {
		t.Error("the output was kept")
	}
	pintest.Fails(t, "undoing a script", app.restore("a", original), "an install script has moved a")
	pintest.Equal(t, "the host's folder", pintest.Read(t, outside), pintest.Files{"package.json": "the host's"})
}

func TestOnlyTheLibrariesOfModulesInUseAreMissing(t *testing.T) {
	const listing = "/app/made.node:\n\tlibmade.so.1 => not found\n\tlibc.so.6 => /lib/libc.so.6 (0x1)\n" +
		"/app/loaded.node:\n\tlibfirst.so.1 => not found\n\tlibsecond.so.2 => not found\n" +
		"/app/cuda.node:\n\tlibcuda.so.1 => not found\n"
	got := chooseMissing(listing, []string{"libfirst.so.1"}, []string{"made.node"})
	pintest.Equal(t, "libraries", got, []string{"libfirst.so.1", "libmade.so.1", "libsecond.so.2"})
}

func TestAFailedScriptSaysWhatToDo(t *testing.T) {
	for output, want := range map[string]string{
		"a.c:1:10: fatal error: pq/libpq-fe.h: No such file or directory":  "package that has pq/libpq-fe.h here",
		"/usr/bin/ld: cannot find -lsecret-1":                              "package that has -lsecret-1 here",
		"Package libsecret-1 was not found in the pkg-config search path.": "package that has libsecret-1 here",
		"getaddrinfo ENOTFOUND files.addon.test":                           "a script has no network here",
	} {
		failed := sandbox.Result{Ending: sandbox.Ending{Reason: sandbox.Exited, Status: 1}, Stderr: output}
		said := describeFailure(scriptIn("node_modules/a", "install"), failed, "")
		if !strings.Contains(said, want) {
			t.Errorf("%q: got %q, want %q in it", output, said, want)
		}
	}
}
