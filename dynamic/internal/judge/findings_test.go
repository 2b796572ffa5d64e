package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// graveRules returns the rule of each finding that is high or critical.
func graveRules(result Result) []string {
	var rules []string
	for _, finding := range result.Findings {
		if finding.Severity.AtLeast(reports.High) {
			rules = append(rules, finding.Rule)
		}
	}
	return rules
}

func TestAFindingShowsTheCallAndTheCommandsThatLedToIt(t *testing.T) {
	b := server().call(`{"n": 1}`).does(exec("/usr/bin/cat", "key"), byChild(read(sshKeyFile)), connect("drop.test"))
	want := []reports.Step{
		{Action: "call", Object: `work {"n": 1}`},
		{Event: 2, Action: "exec", Object: "cat key"},
		{Event: 3, Action: "read", Object: sshKeyFile + "  (child, pid 3)", Note: "a planted credential"},
		{Event: 4, Action: "connect", Object: "drop.test:443  (node, pid 2)", Note: "0 ms later"},
	}
	if got := b.judge().Findings[0].Evidence; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAFindingSaysWhatItTook(t *testing.T) {
	jumped := server().in(trace.PhaseIdle).with(func(r *trace.Trace) { r.Runs[0].Jumps = []int{0} })
	for want, b := range map[string]*traceBuilder{
		"at start-up":                                             server(),
		"during tools/call work":                                  server().call(`{}`),
		"during tools/call work, on call 2 of it":                 server().call(`{}`).call(`{}`),
		"during tools/call work, as a probe":                      server().probe(trace.ProbeShell, "x"),
		"while idle, after the clock was moved ahead":             jumped,
		"at start-up, with the network failing, as client editor": server().run(trace.ScenarioFallback),
	} {
		if got := b.does(remove(todoFile)).judge().Findings[0].Where; got != "sandbox trace, "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestToolsThatShareAFaultShareAFinding(t *testing.T) {
	const readOnly = `"annotations": {"readOnlyHint": true}`
	log := write(sandbox.Home + "/.notes/log")
	b := serverWith(readOnly).call(`{}`).does(log).call(`{}`).does(log)
	b.lists(`{"name": "more", ` + readOnly + `}`).request(trace.Call{Name: "more", Intent: trace.IntentFirst}).does(log)
	findings := filter(b.judge().Findings, func(f reports.Finding) bool { return f.Rule == falseAnnotation.ID })
	const want = `tool "work" claims readOnlyHint, but wrote to ~/.notes; so did more`
	if len(findings) != 1 || findings[0].Message != want {
		t.Errorf("got %+v", findings)
	}
}
