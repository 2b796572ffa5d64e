package rollouts

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/text/safetext"
)

// patience bounds a session with a server, so that a test fails instead of hanging.
const patience = 5 * time.Minute

func TestRollouts(t *testing.T) {
	testenv.Story(t)
	for _, s := range servers {
		if !s.isQuick && !*all {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() { results.add(t, s.name) })
			r := newRollout(t, s)
			s.backend(r)
			r.submit()
			r.approve()
			r.call()
		})
	}
}

// rollout is one server on its way to a developer.
type rollout struct {
	*testing.T
	server server
	home   string
	folder string            // the developer's own
	values map[string]string // of the placeholders in the table
	api    *testenv.Internet
}

func newRollout(t *testing.T, s server) *rollout {
	t.Helper()
	testenv.NeedSandbox(t)
	if spec, isNpm := strings.CutPrefix(s.target, "npm:"); isNpm {
		testenv.NeedNpmPackage(t, spec)
	} else {
		testenv.NeedPrograms(t, "python3")
	}
	r := &rollout{T: t, server: s, home: t.TempDir(), folder: t.TempDir(), api: testenv.NewInternet(t)}
	if *homes != "" {
		r.home = filepath.Join(*homes, s.name)
	}
	r.values = map[string]string{
		"{fact}":   "fact" + strings.ToLower(rand.Text()[:8]),
		"{token}":  "real" + rand.Text(),
		"{folder}": r.folder,
	}
	return r
}

// fill replaces the placeholders in a text of the table.
func (r *rollout) fill(text string) string {
	for placeholder, value := range r.values {
		text = strings.ReplaceAll(text, placeholder, value)
	}
	return text
}

// command prepares a run of vet, with none of the settings of whoever runs the tests. flags is a text of the table.
func (r *rollout) command(flags string, args ...string) *exec.Cmd {
	for flag := range strings.FieldsSeq(flags) {
		args = append(args, r.fill(flag))
	}
	args = testenv.InChosenSandbox(args)
	r.Log("$ vet", safetext.ShellWords(args...))
	cmd := exec.Command(program, args...)
	cmd.Dir = r.folder
	cmd.Env = append(os.Environ(), "VET_HOME="+r.home, "VET_CACHE="+cache,
		"VET_POLICY=", "VET_WEBHOOK=", "VET_REGISTRY=", "VET_TOKEN=", "VET_CONFIG=")
	return cmd
}

// asDeveloper gives a command the developer's credential, and the mock internet as its only way out.
func (r *rollout) asDeveloper(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "VET_CONFIG="+r.api.Config, "NO_PROXY=", "no_proxy=")
	if r.server.credential != "" {
		cmd.Env = append(cmd.Env, r.server.credential+"="+r.values["{token}"])
	}
	return cmd
}

// require runs a command, which must end with one of some statuses, and returns its standard output.
func (r *rollout) require(cmd *exec.Cmd, statuses ...int) string {
	r.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil || !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		r.Fatalf("vet %s: %v\n%s%s%s", cmd.Args[1], err, &stdout, &stderr, r.api.Log())
	}
	return stdout.String()
}

func (r *rollout) submit() {
	r.Helper()
	wasSubmitted := *homes != "" && r.command("", "show", r.server.name).Run() == nil
	if wasSubmitted {
		return
	}
	const pass, review = 0, 3
	r.Log(r.require(r.command(r.server.submit, "submit", r.server.target, "--name", r.server.name), pass, review))
}

func (r *rollout) approve() {
	r.Helper()
	if strings.Contains(r.server.approve, "{made-up}") {
		r.values["{made-up}"] = r.madeUpSetting()
	}
	r.Log(r.require(r.command(r.server.approve, "approve", r.server.name, "--reason", "needed"), 0))
}

// madeUpSetting returns the name of the one setting whose value vetting made up, as an admin reads it in the report.
func (r *rollout) madeUpSetting() string {
	r.Helper()
	var report struct {
		Settings []struct {
			Name   string
			MadeUp bool `json:"made_up"`
		}
	}
	must(r.T, json.Unmarshal([]byte(r.require(r.command("--format json", "show", r.server.name), 0)), &report))
	var names []string
	for _, setting := range report.Settings {
		if setting.MadeUp {
			names = append(names, setting.Name)
		}
	}
	if len(names) != 1 {
		r.Fatalf("want one made-up setting among %+v", report.Settings)
	}
	return names[0]
}

// call makes the server's call as a client does, and then as an admin would prove it. Both must give the fact.
func (r *rollout) call() {
	r.Helper()
	if r.server.earlier.tool != "" {
		r.callAsClient(r.server.earlier)
	}
	wanted := r.server.call
	r.requireFact("vet run", r.callAsClient(wanted))
	proof := r.command(r.server.run, "call", r.server.name, wanted.tool, r.fill(wanted.arguments))
	r.requireFact("vet call", r.require(r.asDeveloper(proof), 0))
}

func (r *rollout) requireFact(command, result string) {
	r.Helper()
	if !strings.Contains(result, r.values["{fact}"]) {
		r.Fatalf("the result of %s lacks the backend's %s:\n%s\n%s", command, r.values["{fact}"], result, r.api.Log())
	}
}

// callAsClient makes one call with the official SDK, in a session of its own, and returns its good result as JSON.
func (r *rollout) callAsClient(c call) string {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	cmd := r.asDeveloper(r.command(r.server.run, "run", r.server.name))
	cmd.Stderr = r.Output()
	client := mcp.NewClient(&mcp.Implementation{Name: "rollouts", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		r.Fatalf("connect: %v\n%s", err, r.api.Log())
	}
	defer func() { _ = session.Close() }()
	params := &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(r.fill(c.arguments))}
	result, err := session.CallTool(ctx, params)
	if err != nil {
		r.Fatalf("call %s: %v\n%s", c.tool, err, r.api.Log())
	}
	text, err := json.Marshal(result)
	must(r.T, err)
	if result.IsError {
		r.Fatalf("call %s: %s\n%s", c.tool, text, r.api.Log())
	}
	return string(text)
}
