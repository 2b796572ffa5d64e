package box

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

// newLife returns a Life, and a count of the times that it has killed its sandbox.
func newLife(limits sandbox.Limits) (*Life, *int) {
	kills := new(int)
	return NewLife(sandbox.Spec{Limits: limits}, Unlogged{}, func() { *kills++ }), kills
}

func TestTheFirstEndingStandsUnlessALimitIsHitLater(t *testing.T) {
	exited := sandbox.Ending{Reason: sandbox.Exited, Status: 3}
	stopped := sandbox.Ending{Reason: sandbox.Stopped}
	memory := sandbox.Ending{Reason: sandbox.MemoryLimit}
	output := sandbox.Ending{Reason: sandbox.OutputLimit}
	for _, c := range []struct{ first, second, outcome sandbox.Ending }{
		{exited, stopped, exited},
		{exited, memory, memory},
		{memory, exited, memory},
		{memory, output, memory},
	} {
		life, _ := newLife(sandbox.Limits{})
		life.End(c.first)
		life.End(c.second)
		<-life.Ended()
		if life.Ending() != c.first || life.Outcome() != c.outcome {
			t.Errorf("%v, then %v: ending %v, outcome %v", c.first, c.second, life.Ending(), life.Outcome())
		}
	}
}

func TestEnforceKillsTheSandboxAndNamesTheReason(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx        context.Context
		time       time.Duration
		over, want sandbox.Reason
	}{
		{cancelled, time.Hour, "", sandbox.Interrupted},
		{t.Context(), 0, "", sandbox.TimeLimit},
		{t.Context(), time.Hour, sandbox.ProcessLimit, sandbox.ProcessLimit},
	} {
		life, kills := newLife(sandbox.Limits{Time: c.time})
		life.Enforce(c.ctx, nil, func(bool) sandbox.Reason { return c.over })
		if got := life.Outcome().Reason; got != c.want || *kills != 1 {
			t.Errorf("got %q and %d kills, want %q and one", got, *kills, c.want)
		}
	}
}

func TestStreamsShareOneOutputLimit(t *testing.T) {
	life, kills := newLife(sandbox.Limits{OutputBytes: 5})
	if got, _ := io.ReadAll(life.Metered(strings.NewReader("12345"))); string(got) != "12345" || *kills != 0 {
		t.Fatalf("at the limit: read %q, with %d kills", got, *kills)
	}
	if got, _ := io.ReadAll(life.Metered(strings.NewReader("6"))); len(got) != 0 || *kills != 1 {
		t.Errorf("over the limit: read %q, with %d kills", got, *kills)
	}
	if got := life.Outcome().Reason; got != sandbox.OutputLimit {
		t.Errorf("the reason is %q", got)
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	var tail Tail
	fmt.Fprint(&tail, strings.Repeat("a", 2*tailBytes))
	fmt.Fprint(&tail, "why")
	if got := tail.String(); got != strings.Repeat("a", tailBytes-3)+"why" {
		t.Errorf("it kept %d bytes, or not the last ones", len(got))
	}
}
