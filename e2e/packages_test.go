package e2e

import (
	"strings"
	"testing"
)

const consoleScript = "-- one-1.0.dist-info/entry_points.txt --\n" +
	"[console_scripts]\nhelper = one:absent\none = one:main\n"

// inTreeBackend builds a wheel with nothing but the tool that it asks the index for.
const inTreeBackend = `-- pyproject.toml --
[build-system]
requires = ["tool"]
build-backend = "backend"
backend-path = ["."]
-- backend.py --
import socket, tool, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    closed = socket.socket().connect_ex(("127.0.0.1", 4873)) != 0
    with zipfile.ZipFile(folder + "/dep-2.0-py3-none-any.whl", "w") as wheel:
        for name, text in {"dep.py": "word = %r" % (tool.word if closed else "open"), "dep-2.0.dist-info/RECORD": "",
                "dep-2.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 2.0\n",
                "dep-2.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}.items():
            wheel.writestr(zipfile.ZipInfo(name), text)
    return "dep-2.0-py3-none-any.whl"
`

// pythonUser makes the test a parallel one, and returns a user whose machine has Python and a mirror.
func pythonUser(t *testing.T) (*user, *mirror) {
	t.Helper()
	t.Parallel()
	needPrograms(t, "python3")
	u := newUser(t)
	return u, newMirror(u)
}

func TestAPyPIPackageWithADependencyThatIsOnlySource(t *testing.T) {
	u, m := pythonUser(t)
	m.publishWheel("wheel", "1.0", "", "-- wheel.py --\n")
	m.publishWheel("tool", "1.0", "", "-- tool.py --\nword = 'built offline'\n")
	m.publishPython("dep", "dep-2.0.tar.gz", tarball("dep-2.0/", inTreeBackend))
	files := "-- one.py --\n" + describingInPython("dep", "dep.word") + u.kit("mcpkit.py") + consoleScript
	wheel := wheelFiles("one", "1.0", "Requires-Dist: dep\n", files)
	wheel = strings.Replace(wheel, "RECORD --\n", "RECORD --\none.py,,\nmcpkit.py,,\n", 1)
	m.publishPython("one", "one-1.0-py3-none-any.whl", zipFile("", wheel))
	report := u.submit("pypi:one")
	builtOffline := strings.Contains(string(report.Surface), "Says built offline")
	// The harness runs the build again, and sees it try the proxy's port.
	if !builtOffline || report.Version != "1.0" || len(findings(report, "install-script")) != 1 {
		t.Errorf("it says %s\n%s", report.Surface, text(report))
	}
	u.vet(0, args("show one --sbom"), "pkg:pypi/dep@2.0")
	u.vet(2, args("submit pypi:one@3.0"), "one==3.0")
}

func TestPythonLockFilesAreObeyed(t *testing.T) {
	for file, lock := range map[string]string{
		"requirements.txt": "dep==1.0 \\\n    --hash=sha256:HASH\n",
		"uv.lock": "version = 1\n[[package]]\nname = \"dep\"\nversion = \"1.0\"\n" +
			"wheels = [{ url = \"https://files.test/dep.whl\", hash = \"sha256:HASH\" }]\n",
		"poetry.lock": "[[package]]\nname = \"dep\"\nversion = \"1.0\"\n" +
			"files = [{file = \"dep.whl\", hash = \"sha256:HASH\"}]\n",
	} {
		t.Run(file, func(t *testing.T) {
			u, m := pythonUser(t)
			hash := m.publishWheel("dep", "1.0", "", "-- dep.py --\nword = 'locked'\n")
			m.publishWheel("dep", "1.1", "", "-- dep.py --\nword = 'newest'\n")
			files := "-- server.py --\n" + describingInPython("dep", "dep.word") +
				"-- pyproject.toml --\n[tool.poetry.dependencies]\ndep = '^1.0'\n" +
				"-- " + file + " --\n" + lock
			lockedTo := func(hash string) string { return folder(t, strings.Replace(files, "HASH", hash, 1)) }
			u.mustSay(u.submit(lockedTo(hash), "--dry-run"), "locked")
			u.vet(2, []string{"submit", lockedTo(strings.Repeat("0", 64))}, "hash that the lock file does not list")
		})
	}
}

func TestNodeLockFilesAreObeyed(t *testing.T) {
	for file, lock := range map[string]string{
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"dep": "^1.0.0"}}, ` +
			`"node_modules/dep": {"version": "1.0.0", ` +
			`"resolved": "https://registry.npmjs.org/dep/-/dep-1.0.0.tgz", "integrity": "HASH"}}}` + "\n",
		"pnpm-lock.yaml": "lockfileVersion: '9.0'\n\npackages:\n\n  dep@1.0.0:\n    resolution: {integrity: HASH}\n",
		"yarn.lock": "# yarn lockfile v1\n\ndep@^1.0.0:\n  version \"1.0.0\"\n" +
			"  resolved \"https://registry.yarnpkg.com/dep/-/dep-1.0.0.tgz\"\n  integrity HASH\n",
	} {
		t.Run(file, func(t *testing.T) {
			u := nodeUser(t)
			m := newMirror(u)
			locked := m.publishNpm(`{"name": "dep", "version": "1.0.0"}`, "-- index.js --\nmodule.exports = 'locked'\n")
			newest := m.publishNpm(`{"name": "dep", "version": "1.1.0"}`, "-- index.js --\nmodule.exports = 'newest'\n")
			files := describing("require('dep')") +
				"-- package.json --\n" + `{"dependencies": {"dep": "^1.0.0"}}` + "\n" +
				"-- " + file + " --\n" + lock
			lockedTo := func(hash string) string { return folder(t, strings.Replace(files, "HASH", hash, 1)) }
			u.mustSay(u.submit(lockedTo(locked), "--dry-run"), "locked")
			u.vet(2, []string{"submit", lockedTo(newest)}, "next:")
		})
	}
}

func TestAGoModule(t *testing.T) {
	t.Parallel()
	needPrograms(t, "go")
	u := newUser(t)
	// Both main.go and mcp.go go into cmd/notes.
	files := strings.ReplaceAll(goServer("", `"published"`)+u.kit("mcp.go"), "-- m", "-- cmd/notes/m")
	newMirror(u).publishGo("corp.test/suite", "v1.2.0", files)
	report := u.submit("go:corp.test/suite/cmd/notes", "--dry-run")
	u.mustSay(report, "published")
	if report.Name != "notes" || report.Version != "v1.2.0" {
		t.Errorf("it is called %s %s", report.Name, report.Version)
	}
	u.vet(2, args("submit go:corp.test/absent@v1.0.0"), "corp.test/absent")
}
