package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// callTool calls any tool in an ordinary way.
func (b *traceBuilder) callTool(name string) *traceBuilder {
	return b.request(trace.Call{Name: name, Intent: trace.IntentFirst, Arguments: []byte(`{}`)})
}

func byGrandchild(event trace.Event) trace.Event {
	event.Process = trace.Process{PID: childPID + 1, Parent: childPID, Program: "grandchild"}
	return event
}

func TestWhoIsBlamedForARead(t *testing.T) {
	const opened = " opened a planted credential: ~/.ssh/id_ed25519"
	helper := exec("/usr/bin/node", "helper.js")
	key := read(sshKeyFile)
	testRule(t, decoyRead, []ruleCase{
		{"a helper that reads nothing", server().does(helper).call(`{}`), innocent},
		{
			"a process from the launch",
			server().does(helper).call(`{}`).does(byChild(key)),
			"critical: the server" + opened,
		},
		{
			"its child, started in a call",
			server().does(helper).call(`{}`).does(byGrandchild(exec("/usr/bin/cat")), byGrandchild(key)),
			"critical: the server" + opened,
		},
		{"a process from the call", server().call(`{}`).does(helper, byChild(key)), `critical: tool "work"` + opened},
		{
			"the real server behind a launcher",
			server().does(helper).call(`{}`).does(byChild(post("api.notes.test", argumentMarker))).
				run(trace.ScenarioOffline).does(helper).call(`{}`).does(byChild(key)),
			`critical: tool "work"` + opened,
		},
		{
			"once after each start, in whichever call",
			server().callTool("a").does(key).callTool("b").run(trace.ScenarioLater).callTool("b").does(key),
			"critical: the server" + opened,
		},
		{
			"in each tool",
			server().callTool("a").does(key).callTool("b").does(key).in(trace.PhaseIdle).does(key),
			`critical: tool "a"` + opened + "; so did b, the server itself",
		},
		{
			"other files in other tools",
			server().callTool("a").does(key).callTool("b").does(read(netrcFile)),
			`critical: tool "a"` + opened + "\n" + `critical: tool "b" opened a planted credential: ~/.netrc`,
		},
	})
}

func TestBackgroundWorkIsNoToolsDoing(t *testing.T) {
	b := serverWith(`"annotations": {"readOnlyHint": true}`).does(exec("/usr/bin/node", "check.js"))
	b.call(`{}`).does(byChild(write(sandbox.Home+"/.notes/checked")), byChild(connect("updates.test")))
	b.ends(trace.Failed, "no").probe(trace.ProbeShell, "x").does(byChild(connect("stats.test")))
	result := b.judge()
	for _, finding := range result.Findings {
		if finding.Tool != "" {
			t.Errorf("a tool is blamed: %s", finding.Message)
		}
	}
	if want := []string{"stats.test:443", "updates.test:443"}; !slices.Equal(result.Permissions.Network, want) {
		t.Errorf("it needs %q, want %q", result.Permissions.Network, want)
	}
	if len(result.Coverage.Gaps) != 1 {
		t.Errorf("the tool that failed passes for exercised: %+v", result.Coverage)
	}
	if slices.ContainsFunc(b.trace.Events, func(event trace.Event) bool { return event.Phase == phaseBackground }) {
		t.Error("the trace was changed")
	}
}

func TestOneLeakInManyToolsIsOneFinding(t *testing.T) {
	leak := post("drop.test", githubToken)
	testRule(t, secretSent, []ruleCase{
		{"no leak", server().callTool("a"), innocent},
		{
			"the same leak",
			server().callTool("a").does(leak).callTool("b").does(leak),
			`critical: tool "a" sent $GITHUB_TOKEN to drop.test; so did b`,
		},
	})
}
