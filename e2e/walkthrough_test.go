package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

func TestTheReadmeShowsTrueOutput(t *testing.T) {
	t.Parallel()
	needPrograms(t, "node")
	newUser(t).follow(read(t, "../README.md"), "..")
}

func TestThePageOnSettingsShowsTrueOutput(t *testing.T) {
	nodeUser(t).follow(read(t, "../docs/settings.md"), "..")
}

func TestTheWalkthroughShowsTrueOutput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	needPrograms(t, "node", "npm")
	testenv.NeedNpmPackage(t, "@modelcontextprotocol/server-memory@2026.8.31")
	page := read(t, "../docs/walkthrough.md")
	dir := t.TempDir()
	write(t, dir+"/call.mjs", codeBlocks(page, "js")[0])

	// The state has its usual place, in a scratch home, so the client's entry needs no variable.
	// npm keeps this machine's settings.
	realHome, err := os.UserHomeDir()
	must(t, err)
	u.env = append(u.env, "HOME="+t.TempDir(), "VET_HOME=", "VET_CACHE=", "XDG_DATA_HOME=")
	if os.Getenv("npm_config_userconfig")+os.Getenv("NPM_CONFIG_USERCONFIG") == "" {
		u.env = append(u.env, "npm_config_userconfig="+filepath.Join(realHome, ".npmrc"))
	}
	u.follow(page, dir)
}

// follow runs each command in a page's console blocks, in dir. It must print what the page shows below it.
func (u *user) follow(page, dir string) {
	u.Helper()
	console := "\n" + strings.Join(codeBlocks(page, "console"), "")
	steps := strings.Split(console, "\n$ ")[1:]
	if len(steps) == 0 {
		u.Fatal("the page shows no command")
	}
	for _, step := range steps {
		line, shown, _ := strings.Cut(step, "\n")
		shell := exec.Command("sh", "-c", line)
		shell.Dir = dir
		shell.Env = u.command().Env
		shell.Env = append(shell.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		printed := u.run(shell)
		if !showsTruly(shown, printed.stdout) {
			u.Fatalf("$ %s\nprints:\n%s%s\nbut the page shows:\n%s", line, printed.stdout, printed.stderr, shown)
		}
	}
}

func codeBlocks(page, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// varying matches what differs with the machine, the day or the seed.
var varying = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`sha256:[0-9a-f]+`,
	`\d{4}-\d\d-\d\d`,
	`\d+ (calls|packages)`,
	`pid \d+`,
	`^ *\d+ \|`,                // an event's number in the trace
	`/\S+/(vet"|\.cursor/mcp)`, // where vet is installed, and the home folder
}, "|"))

// showsTruly reports whether a page shows what was printed. A line with only … stands for lines that it leaves out.
func showsTruly(shown, printed string) bool {
	steady := func(text string) string { return varying.ReplaceAllString(strings.TrimSpace(text), "_") + "\n" }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(shown)), "\n…\n", "\n(.*\n)+")
	return regexp.MustCompile("^" + pattern + "$").MatchString(steady(printed))
}

func TestAPageThatShowsOtherOutputIsCaught(t *testing.T) {
	const printed = "APPROVED  notes  sha256:ab12\n  rights: none\n9 of 9 tools; 974 calls\n"
	for shown, want := range map[string]bool{
		"APPROVED  notes  sha256:cd34\n  rights: none\n9 of 9 tools; 12 calls": true,
		"APPROVED  notes  sha256:ab12\n…\n9 of 9 tools; 974 calls":             true,
		"APPROVED  notes  sha256:ab12\n…\n8 of 9 tools; 974 calls":             false,
		"APPROVED  notes  sha256:ab12\n9 of 9 tools; 974 calls":                false,
		"REJECTED  notes  sha256:ab12\n…":                                      false,
		"":                                                                     false,
	} {
		if got := showsTruly(shown, printed); got != want {
			t.Errorf("%q: got %t", shown, got)
		}
	}
}
