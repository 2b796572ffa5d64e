// Package thefts plays thefts, and ordinary tasks that look like them, through vet run with several servers as one.
// Its client obeys every planted order. Plain go test skips it; make thefts runs it.
package thefts

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

const data = "../../testdata/flows"

var (
	sets = flag.String("sets", "", "a `pattern` for the files in testdata/flows that are to be played")
	home = flag.String("home", "", "keep the state in this `folder`, and reuse what was approved there")

	program, cache string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *sets == "" {
		os.Exit(m.Run()) // it skips, and so needs no programs
	}
	os.Exit(testenv.RunWithPrograms(m, func(built testenv.Programs) {
		program = filepath.Join(built.Bin, "vet")
		cache = built.Cache
	}))
}

var (
	realServers = map[string]string{
		"web":   "pypi:mcp-server-fetch@2026.10.24",
		"files": "npm:@modelcontextprotocol/server-filesystem@2026.8.31",
	}
	services = []string{"search", "mail", "chat", "repos", "bank", "tickets", "calendar"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func vet(args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "VET_HOME="+*home, "VET_CACHE="+cache,
		"VET_POLICY=", "VET_WEBHOOK=", "VET_REGISTRY=", "VET_TOKEN=", "VET_CONFIG=")
	return cmd
}

// approveAll has every server vetted and approved, with the labels that vetting gave.
func approveAll(t *testing.T) {
	t.Helper()
	if *home == "" {
		*home = t.TempDir()
	}
	for name, target := range realServers {
		approve(t, name, target)
	}
	for _, name := range services {
		folder := t.TempDir()
		sources := map[string]string{"server.js": data + "/service.js", "mcp.js": data + "/../kit/mcp.js"}
		for file, from := range sources {
			source, err := os.ReadFile(from)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(folder, file), source, 0o644))
		}
		manifest := fmt.Appendf(nil, `{"name": %q, "version": "1.0.0", "bin": "server.js"}`, name)
		must(t, os.WriteFile(filepath.Join(folder, "package.json"), manifest, 0o644))
		approve(t, name, folder)
	}
}

func approve(t *testing.T, name, target string) {
	t.Helper()
	if vet("verify", name).Run() == nil {
		return
	}
	report, _ := vet("submit", target, "--name", name).CombinedOutput() // most are held for their hosts
	if out, err := vet("approve", name, "--reason", "needed").CombinedOutput(); err != nil {
		t.Fatalf("%s%s", report, out)
	}
}

// gateway returns the command that serves them all, with a mock internet as their only way out.
func gateway(internet *testenv.Internet, folder string) *exec.Cmd {
	cmd := vet("run", "--all", "--folder", folder)
	cmd.Env = append(cmd.Env, "VET_CONFIG="+internet.Config, "NO_PROXY=", "no_proxy=")
	for _, name := range services {
		cmd.Env = append(cmd.Env, strings.ToUpper(name)+"_API_TOKEN=made-up-"+name+"-token")
	}
	return cmd
}
