package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestNeedsPrograms(t *testing.T) {
	testRule(t, needsPrograms, []ruleCase{
		{"a program", server().call(`{}`).does(exec("/usr/bin/git", "log")), "medium: it needs to run git"},
		{
			"the caller's command",
			shellServer().probe(trace.ProbeShell, argumentMarker).does(exec("/usr/bin/id", argumentMarker)),
			"medium: it needs to run whatever command the caller gives",
		},
		{"a program of its own", server().call(`{}`).does(exec(sandbox.App + "/bin/git")), innocent},
		{"a question about the machine", server().does(exec("/usr/bin/uname", "-m")), innocent},
	})
}

func TestLaunchersAreTheProgramsThatNeedNoRight(t *testing.T) {
	b := server().does(exec("/usr/bin/uname", "-m"), exec("/usr/bin/git"), missing(exec("/bin/env")))
	got := b.judge().Launchers
	if want := []string{"/usr/bin/node", "/usr/bin/uname"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
