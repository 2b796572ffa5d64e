package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	suite     = "@modelcontextprotocol/conformance@0.2.0-alpha.12" // it needs Node 22
	goServer  = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server@v1.9.1"
	goClient  = "github.com/modelcontextprotocol/go-sdk/conformance/everything-client@v1.9.1"
	oldestEra = "2025-06-18"
	modernEra = "2026-07-28"
)

var eras = []string{oldestEra, "2025-11-25", modernEra}

func installSuite(t *testing.T, home, peer string) {
	if !*all {
		t.Skip("make conformance runs this")
	}
	npmInstall(t, home, suite)
	install := exec.Command("go", "install", peer)
	install.Env = append(os.Environ(), "GOBIN="+home)
	run(t, install)
}

func TestServerScenariosPassThroughVet(t *testing.T) {
	isolated(t, func(home string) {
		installSuite(t, home, goServer)
		t.Setenv("VET_HOME", home+"/vet")
		t.Setenv("VET_CACHE", cache)
		vet(t, 3, "submit --name suite go:"+goServer)
		vet(t, 0, "approve suite --reason conformance --grant client=sampling --grant client=elicitation")
	}, func() {
		for _, era := range eras {
			own := freeAddress()
			server := exec.Command("./everything-server", "-http", own, fmt.Sprint("-stateless=", era == modernEra))
			must(t, start(server, own))
			piped, endPiped := overStdio("./everything-server")
			for way, direct := range map[string]string{"listen": "http://" + own + "/mcp", "stdio": piped} {
				address, end, err := reach(way, "suite")
				must(t, err)
				directly := failuresOf(t, era, "", "server", "--url", direct)
				compare(t, era+" "+way, directly, failuresOf(t, era, "", "server", "--url", address))
				end()
			}
			endPiped()
			stop(server)
		}
	})
}

func TestClientAndAuthorizationScenariosPassThroughVet(t *testing.T) {
	isolated(t, func(home string) { installSuite(t, home, goClient) }, func() {
		self, err := os.Executable()
		must(t, err)
		for _, era := range eras {
			directly := failuresOf(t, era, "", "client", "--command", "./everything-client")
			for _, way := range []string{"listen", "stdio"} {
				compare(t, era+" "+way, directly, failuresOf(t, era, way, "client", "--command", self))
			}
		}
	})
}

// failures holds, for each scenario that ran, what its failed checks said.
type failures map[string][]string

var resultFolder = regexp.MustCompile(`^(?:server-)?(.*)-\d{4}-\d\d-\d\dT`)

// failuresOf runs all of the suite's scenarios for an era. way is for a client that is this program.
func failuresOf(t *testing.T, era, way string, flags ...string) failures {
	t.Helper()
	results := t.TempDir()
	flags = append(flags, "--suite", "all", "--spec-version", era, "--output-dir", results)
	if flags[0] == "client" {
		flags = append(flags, "--timeout", "120000") // they all run at once
	}
	cmd := exec.Command("node_modules/.bin/conformance", flags...)
	cmd.Env = append(os.Environ(), wayVariable+"="+way)
	out, _ := cmd.CombinedOutput() // some scenarios fail directly too
	plain, _ := filepath.Glob(results + "/*/checks.json")
	grouped, _ := filepath.Glob(results + "/*/*/checks.json")
	found := failures{}
	for _, file := range append(plain, grouped...) {
		found[resultFolder.FindStringSubmatch(file[len(results)+1:])[1]] = failedChecks(t, file)
	}
	if len(found) == 0 {
		t.Fatalf("no scenario ran:\n%s", out)
	}
	return found
}

func failedChecks(t *testing.T, file string) []string {
	text, err := os.ReadFile(file)
	must(t, err)
	var checks []struct{ ID, Status, ErrorMessage string }
	must(t, json.Unmarshal(text, &checks))
	var failed []string
	for _, check := range checks {
		if check.Status == "FAILURE" {
			failed = append(failed, fmt.Sprintf("%s: %.300s", check.ID, check.ErrorMessage))
		}
	}
	if said, _ := os.ReadFile(filepath.Dir(file) + "/stderr.txt"); failed != nil && len(said) > 0 {
		failed = append(failed, fmt.Sprintf("it said: %.1500s", said))
	}
	return failed
}

// compare fails the test for each scenario that passes only directly.
func compare(t *testing.T, title string, directly, through failures) {
	t.Helper()
	passed := func(f failures) int {
		return len(slices.DeleteFunc(slices.Collect(maps.Values(f)), func(failed []string) bool {
			return failed != nil
		}))
	}
	t.Logf("%s: of %d scenarios, %d pass directly and %d through vet",
		title, len(directly), passed(directly), passed(through))
	for _, scenario := range slices.Sorted(maps.Keys(directly)) {
		failed, hasRun := through[scenario]
		if directly[scenario] == nil && (failed != nil || !hasRun) {
			t.Errorf("%s: %s passes only directly:\n%s", title, scenario, strings.Join(failed, "\n"))
		}
	}
}
