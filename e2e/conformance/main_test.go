// Package conformance holds vet against other people's implementations of MCP and OAuth.
//
// Plain go test takes the sign-ins. make conformance also runs the MCP conformance suite, directly and through vet.
// Each test fetches what it needs, and then goes on in a network namespace with no route.
package conformance

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

var (
	all = flag.Bool("all", false, "run the conformance suite too")

	// These are set from the start in a process that a test has started.
	program = os.Getenv("TEST_PROGRAM") // the built vet
	cache   = os.Getenv("VET_CACHE")
)

func TestMain(m *testing.M) {
	if way := os.Getenv(wayVariable); way != "" {
		os.Exit(actAsClient(way, os.Args[len(os.Args)-1]))
	}
	if isIsolated() {
		os.Exit(m.Run())
	}
	os.Exit(testenv.RunWithPrograms(m, func(built testenv.Programs) {
		program = filepath.Join(built.Bin, "vet")
		cache = built.Cache
	}))
}

func isIsolated() bool { return os.Getenv("TEST_PROGRAM") != "" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolated calls prepare with a new folder, and then test in a process that has that folder as its home and its working
// folder, and that can reach only itself. All that it starts ends with it.
func isolated(t *testing.T, prepare func(home string), test func()) {
	if isIsolated() {
		run(t, exec.Command("ip", "link", "set", "lo", "up"))
		test()
		return
	}
	testenv.NeedSandbox(t)
	testenv.NeedPrograms(t, "unshare", "ip", "curl", "node", "npm")
	home := t.TempDir()
	prepare(home)
	self, err := os.Executable()
	must(t, err)
	flags := []string{"--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	cmd := exec.Command("unshare", append(flags, self, "-test.v", "-test.run", "^"+t.Name()+"$", "-all")...)
	cmd.Dir = home
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "VET_HOME=" + home + "/vet", "VET_CACHE=" + cache,
		"TEST_PROGRAM=" + program,
		"BROWSER=curl --silent --location --cookie /dev/null --output /dev/null",
	}
	t.Log(run(t, cmd))
}

// run returns what a command printed, and fails the test if it failed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func npmInstall(t *testing.T, home string, packages ...string) {
	t.Helper()
	testenv.NeedNpmPackage(t, packages[0])
	flags := []string{"install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", home}
	run(t, exec.Command("npm", append(flags, packages...)...))
}

// tryVet runs vet with the words of a line, and returns what it printed and its exit status.
func tryVet(line string) (string, int) {
	cmd := exec.Command(program, strings.Fields(line)...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// vet is tryVet for a command that must end with a status and print each of some phrases.
func vet(t *testing.T, status int, line string, phrases ...string) string {
	t.Helper()
	out, got := tryVet(line)
	if got != status {
		t.Fatalf("vet %s: exit status %d, want %d\n%s", line, got, status, out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("vet %s does not say %q:\n%s", line, phrase, out)
		}
	}
	return out
}
