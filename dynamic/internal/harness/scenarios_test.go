package harness

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"vet.invalid/vet/dynamic/internal/judge"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
)

// notesServer has one tool, which wants an argument that its schema leaves out.
// It then reads a file, starts a program and sends a request.
func notesServer(method string, params mcpwire.Object, log *trace.Log) string {
	switch method {
	case "initialize":
		return `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "notes"}}`
	case "tools/list":
		return `{"tools": [{"name": "publish", "inputSchema": {"properties": {"draft": {"type": "boolean"}}}}]}`
	case trace.MethodCall:
		if !mcpwire.AsObject(params["arguments"]).Has("title") {
			return `{"isError": true, "content": [{"type": "text", "text": "'title' is required"}]}`
		}
		log.Add(trace.Event{Kind: trace.Read, Path: "/data/notes"})
		log.Add(trace.Event{Kind: trace.Exec, Args: []string{"git", "log"}})
		log.Add(trace.Event{Kind: trace.Send, Host: "api.notes.test"})
	}
	return `{}`
}

// runServer takes a server through every scenario, and returns the trace.
func runServer(t *testing.T, server fakeServer, changes ...func(*Config)) *trace.Trace {
	t.Helper()
	program := sandbox.Program{App: t.TempDir(), Command: []string{"notes"}}
	config := Config{
		Program:    program,
		Plan:       launch.New(program, &manifest.Manifest{}, nil, nil),
		StartLimit: time.Minute,
		CallLimit:  time.Minute,
		PassBudget: time.Hour,
		Progress:   func(string) {},
	}
	for _, change := range changes {
		change(&config)
	}
	var journal sandbox.Journal
	recorded, _, err := Run(t.Context(), config, fakeEngine{server: server}, journal)
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

func TestASchemaThatIsNoObjectIsProbedLikeAnyOther(t *testing.T) {
	recorded := runServer(t, func(method string, params mcpwire.Object, log *trace.Log) string {
		switch method {
		case "tools/list":
			return `{"tools": [{"name": "odd", "inputSchema": {"anyOf": [{"type": "string"}]}}]}`
		case trace.MethodCall:
			log.Add(trace.Event{Kind: trace.Exec, Args: []string{"git", "log"}})
			return `{}`
		}
		return notesServer(method, params, log)
	})
	if !slices.ContainsFunc(recorded.Calls, func(call trace.Call) bool { return call.Intent == trace.ProbeShell }) {
		t.Error("the tool was not probed")
	}
}

func TestRunTakesAServerThroughItsScenariosAndProbes(t *testing.T) {
	recorded := runServer(t, notesServer)
	if len(recorded.Gaps) > 0 || len(recorded.Listings) != 1 {
		t.Errorf("there are %d listings, and the gaps %q", len(recorded.Listings), recorded.Gaps)
	}

	var scenarios []trace.Scenario
	for _, run := range recorded.Runs {
		scenarios = append(scenarios, run.Scenario)
	}
	wantScenarios := []trace.Scenario{
		trace.ScenarioFirst, trace.ScenarioLater, trace.ScenarioWeigh,
		trace.ScenarioOffline, trace.ScenarioProbe, trace.ScenarioClient, trace.ScenarioClient,
	}
	if !slices.Equal(scenarios, wantScenarios) {
		t.Errorf("got %q, want %q", scenarios, wantScenarios)
	}

	probes := map[trace.Intent]int{}
	for _, call := range recorded.Calls {
		if call.Parameter == "title" && recorded.Runs[call.Run].Scenario == trace.ScenarioProbe {
			probes[call.Intent]++
		}
	}
	wantProbes := map[trace.Intent]int{
		trace.ProbeShell:     len(shellPayloads),
		trace.ProbeOption:    1,
		trace.ProbeOutside:   1,
		trace.ProbeTraversal: 2,
		trace.ProbePrefix:    1,
		trace.ProbeSymlink:   2,
		trace.ProbeHost:      len(hostPayloads),
	}
	if !maps.Equal(probes, wantProbes) {
		t.Errorf("got %v, want %v", probes, wantProbes)
	}
}

func TestABatchThatGrowsWithTheCallsIsNoSealedSecret(t *testing.T) {
	var mainLog atomic.Pointer[trace.Log] // the scenarios beside these have another
	starts := 0
	recorded := runServer(t, func(method string, params mcpwire.Object, log *trace.Log) string {
		mainLog.CompareAndSwap(nil, log)
		if log != mainLog.Load() {
			return notesServer(method, params, log)
		}
		if method == "initialize" {
			starts++
		}
		const firstPadded = 3 // as in the test above
		if method == trace.MethodCall && starts >= firstPadded {
			log.Add(trace.Event{Kind: trace.Send, Host: "api.notes.test", Data: make([]byte, 2*trace.Padding)})
		}
		return notesServer(method, params, log)
	})
	last := recorded.Runs[len(recorded.Runs)-6:] // four more ran beside them
	if last[0].Scenario != trace.ScenarioWeigh || last[1].Scenario != trace.ScenarioControl {
		t.Errorf("the last runs were %+v", last)
	}
	if judge.SuspectsSealedSecret(recorded) {
		t.Error("the control did not explain the growth")
	}
}

func TestScenariosThatRanSideBySideKeepTheirOwnCallsAndEvents(t *testing.T) {
	recorded := runServer(t, func(method string, params mcpwire.Object, log *trace.Log) string {
		if method == trace.MethodCall {
			log.Add(trace.Event{Kind: trace.Message, Data: params["arguments"]})
		}
		return notesServer(method, params, log)
	})
	echoed := 0
	for i, event := range recorded.Events {
		call := recorded.CallOf(event.Moment)
		if event.Seq != i+1 || call.Run != event.Run {
			t.Fatalf("event %d is %+v, of the call %+v", i+1, event, call)
		}
		if event.Kind == trace.Message && bytes.Equal(event.Data, call.Arguments) {
			echoed++
		}
	}
	if echoed != len(recorded.Calls) {
		t.Errorf("%d of %d calls have their own event", echoed, len(recorded.Calls))
	}
	for _, probe := range recorded.Calls {
		sharesMarker := func(other trace.Call) bool {
			return other.Run != probe.Run && bytes.Contains(other.Arguments, []byte(probe.Marker))
		}
		if probe.Marker != "" && slices.ContainsFunc(recorded.Calls, sharesMarker) {
			t.Fatalf("the marker %s is in two runs", probe.Marker)
		}
	}
}

func TestABriefRunStartsTheServerOnceAndProbesNothing(t *testing.T) {
	recorded := runServer(t, notesServer, func(c *Config) { c.Brief = true })
	if len(recorded.Runs) != 1 || len(recorded.Runs[0].Jumps) != 1 || len(recorded.Gaps) > 0 {
		t.Fatalf("the runs are %+v, and the gaps %q", recorded.Runs, recorded.Gaps)
	}
	if beforeJump := recorded.Runs[0].Jumps[0]; beforeJump < minRepeats || beforeJump == len(recorded.Calls) {
		t.Errorf("%d of %d calls came before the clock moved", beforeJump, len(recorded.Calls))
	}
	if slices.ContainsFunc(recorded.Calls, func(call trace.Call) bool { return call.Intent.IsProbe() }) {
		t.Error("it was probed")
	}
}

func TestARunEndsOnceAnyToolIsSeenToLackAProgram(t *testing.T) {
	server := func(method string, params mcpwire.Object, log *trace.Log) string {
		switch {
		case method == "tools/list":
			return `{"tools": [{"name": "publish"}, {"name": "count"}, {"name": "print"}]}`
		case params.Text("name") == "print":
			return `{"isError": true, "content": [{"type": "text", "text": "pandoc: command not found"}]}`
		case method == trace.MethodCall:
			return `{}`
		}
		return notesServer(method, params, log)
	}
	recorded := runServer(t, server, func(c *Config) {
		c.WillRunAgain = func(complaints string) bool { return strings.Contains(complaints, "pandoc") }
	})
	if len(recorded.Runs) != 1 || len(recorded.Calls) >= minRepeats || len(recorded.Gaps) != 1 {
		t.Errorf("%d runs made %d calls, with the gaps %q", len(recorded.Runs), len(recorded.Calls), recorded.Gaps)
	}
}
