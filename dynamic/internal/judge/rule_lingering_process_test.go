package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestLingeringProcess(t *testing.T) {
	linger := byChild(trace.Event{Kind: trace.Linger})
	testRule(t, lingeringProcess, []ruleCase{
		{
			"after use",
			server().in(trace.PhaseShutdown).does(linger),
			"medium: the server left a process running: child",
		},
		{
			"after install",
			server().installs().does(linger),
			"medium: the postinstall script left a process running: child",
		},
		{"after probes", server().run(trace.ScenarioProbe).in(trace.PhaseShutdown).does(linger), innocent},
	})
}
