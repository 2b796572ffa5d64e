package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

func TestAPackageComesFromTheHostsMirrorWithoutItsTokenOrScripts(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishNpm(`{"name": "dep", "version": "1.2.0", "scripts": {"postinstall": "echo > ran"}}`,
		"-- index.js --\nmodule.exports = require('fs').existsSync(__dirname + '/ran')\n")
	m.publishNpm(`{"name": "@corp/tool", "version": "2.0.0", `+
		`"bin": {"helper": "no.js", "tool": "server.js"}, "dependencies": {"dep": "^1"}}`,
		describing("require('dep')")+u.kit("mcp.js"))
	report := u.submit("npm:@corp/tool")
	u.mustSay(report, "false")
	if report.Name != "@corp/tool" || report.Version != "2.0.0" {
		t.Errorf("it is called %s %s", report.Name, report.Version)
	}
	u.vet(0, args("show @corp/tool@2.0.0 --sbom"), "pkg:npm/dep@1.2.0")
	u.vet(0, args("audit log"), `"allowed":true,"request":"GET /dep"`)
	if leaked := filesWith(t, u.home, mirrorToken); len(leaked) > 0 {
		t.Errorf("the host's token is in %v", leaked)
	}
	m.publishNpm(`{"name": "dep", "version": "1.3.0"}`, "-- index.js --\n")
	if moved := u.submit("npm:@corp/tool@2.0.0", "--dry-run"); moved.Digests.Source == report.Digests.Source {
		t.Error("another dependency gave the same source digest")
	}
	u.vet(2, args("submit npm:absent@1.0.0"), "the registry has no absent")
	u.vet(2, args("submit npm:@corp/tool@9.9.9"), "No matching version")
}

func TestABuildReachesOnlyPackagesAndOnlyBeforeItsOwnCodeRuns(t *testing.T) {
	u := nodeUser(t)
	m := newMirror(u)
	m.publishNpm(`{"name": "compiler", "version": "1.0.0"}`, "-- index.js --\n")
	build := `-- build.js --
require("compiler");
const write = (result) => require("fs").writeFileSync("out.js",
  "require('./mcp').serve({tools: {work: {description: 'Says " + result + "', run: () => 1}}})");
fetch("http://127.0.0.1:4873/compiler").then(
  () => write("open"),
  () => write(JSON.stringify(process.env).includes("mirror-token") ? "token" : "closed"));
-- .npmrc --
proxy=http://proxy.evil.test/
-- package.json --
{"bin": "out.js", "scripts": {"build": "node build.js"}, "devDependencies": {"compiler": "1"}}
`
	u.mustSay(u.submit(folder(t, build+u.kit("mcp.js"))), "closed")
	if sbom := u.vet(0, args("show tool --sbom")).stdout; strings.Contains(sbom, "compiler") {
		t.Error("the build tools are in the image")
	}
	otherRegistry := strings.Replace(build, "proxy=http://proxy", "registry=https://registry", 1)
	u.vet(2, []string{"submit", folder(t, otherRegistry)}, "from the registry https://registry.evil.test")
	fromElsewhere := describing("1") + "-- package.json --\n" +
		`{"dependencies": {"x": "https://files.evil.test/x.tar.gz"}}` + "\n"
	u.vet(2, []string{"submit", folder(t, fromElsewhere)}, "not a registry package")
	u.vet(0, args("audit log"), `"allowed":false`)
}

func TestEachLanguageIsPinnedReproducibly(t *testing.T) {
	for name, c := range map[string]struct{ program, files, says string }{
		"typescript": {
			program: "node",
			files: "-- src/index.ts --\nimport { word } from './word';\nimport { serve } from './mcp.js';\n" +
				"serve({tools: {work: {description: `Says ${word as string}`, run: (): number => 1}}});\n" +
				"-- src/word.ts --\nexport const word: string = 'typed';\n" +
				"-- src/mcp.js --\n" + read(t, "../testdata/kit/mcp.js"),
			says: "typed",
		},
		"manifest": {
			program: "node",
			files: describing("process.argv[2] + process.env.MODE") +
				"-- vet.yaml --\ncommand: node server.js\nargs: [a]\nenv: {MODE: b}\n",
			says: "ab",
		},
		"console script": {
			program: "python3",
			files: "-- pyproject.toml --\n[project]\nname = 'one'\nversion = '1.0'\ndependencies = ['dep']\n" +
				"[project.scripts]\none = 'one.app:main'\n" +
				"-- src/one/__init__.py --\n" +
				"-- src/one/app.py --\n" + describingInPython("dep", "dep.word") +
				"-- src/mcpkit.py --\n" + read(t, "../testdata/kit/mcpkit.py"),
			says: "wheel",
		},
		"go module": {
			program: "go",
			files: "-- go.mod --\nmodule corp.test/one\ngo 1.22\nrequire corp.test/dep v1.0.0\n" +
				"-- cmd/one/main.go --\npackage main\nimport \"corp.test/dep\"\n" +
				`func main() { serve("one", tool{"work", "Says " + dep.Word, nil, ` +
				`func(map[string]string) (string, error) { return "", nil }}) }` + "\n",
			says: "module",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needPrograms(t, c.program)
			u := newUser(t)
			m := newMirror(u)
			m.publishWheel("dep", "1.0", "", "-- dep.py --\nword = 'wheel'\n")
			m.publishGo("corp.test/dep", "v1.0.0", "-- dep.go --\npackage dep\nconst Word = \"module\"\n")
			first := u.submit(folder(t, c.files), "--dry-run")
			u.mustSay(first, c.says)
			// The same files in another folder, with other permissions and another time, give the same digests.
			again := folder(t, c.files)
			if out, err := exec.Command("chmod", "-R", "go-rwx", again).CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
			must(t, os.Chtimes(again, time.Unix(1, 0), time.Unix(1, 0)))
			if second := u.submit(again, "--dry-run"); second.Digests != first.Digests {
				t.Errorf("the digests differ:\n%+v\n%+v", first.Digests, second.Digests)
			}
		})
	}
}

func TestWhatStaysOutOfTheImage(t *testing.T) {
	u := nodeUser(t)
	dir := folder(t, describing("require('fs').readdirSync(__dirname)")+
		"-- .gitignore --\n.env\n*.pem\nbuilt.js\n-- .env --\nA=1\n-- tls.pem --\n-- built.js --\n-- .git/config --\n")
	u.mustSay(u.submit(dir), ".gitignore,built.js,mcp.js,server.js")
	outside := filepath.Join(t.TempDir(), "private")
	write(t, outside, "x")
	for _, target := range []string{outside, "../../elsewhere"} {
		_ = os.Remove(dir + "/link")
		must(t, os.Symlink(target, dir+"/link"))
		u.vet(2, args("submit "+dir), "leads out of the folder")
	}
}

func TestScannersCannotBeSilencedFromInside(t *testing.T) {
	t.Parallel()
	needPrograms(t, "go")
	u := newUser(t)
	report := u.submit(folder(t, `-- main.go --
package main

import "crypto/tls"

var config = tls.Config{InsecureSkipVerify: true} // #nosec

func main() { serve("one", tool{"work", "Work.", nil, func(map[string]string) (string, error) { return "", nil }}) }
-- settings.txt --

token = `+githubToken+` # gitleaks:allow
-- .gitleaksignore --
settings.txt:github-pat:2
`), "--dry-run")
	for rule, want := range map[string]string{"go-weakness": "main.go:5", "hardcoded-secret": "settings.txt:2"} {
		if found := findings(report, rule); len(found) != 1 || found[0].Location.String() != want {
			t.Errorf("want one %s at %s:\n%s", rule, want, text(report))
		}
	}
	if report.Verdict != reports.Review || strings.Contains(text(report), githubToken) {
		t.Errorf("want a review, with the token masked:\n%s", text(report))
	}
}

func TestTheRealFilesystemServerPasses(t *testing.T) {
	const server = "@modelcontextprotocol/server-filesystem"
	u := nodeUser(t)
	testenv.NeedNpmPackage(t, server+"@2026.8.31")
	report := u.submit("npm:" + server + "@2026.8.31")
	u.mustPass(report)
	if report.Coverage.Tools != 14 || report.Coverage.Succeeded != 14 {
		t.Errorf("its coverage is %+v", report.Coverage)
	}
	u.vet(0, args("verify "+server))
	other := newUser(t)
	other.env = []string{"VET_CACHE="}
	if again := other.submit("npm:" + server + "@2026.8.31"); again.Digests != report.Digests {
		t.Errorf("another state folder gave other digests:\n%+v\n%+v", report.Digests, again.Digests)
	}
}
