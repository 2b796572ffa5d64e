package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

func TestGapsHaveKinds(t *testing.T) {
	worked := func() *traceBuilder { return server().call(`{}`) }
	repeat := trace.Call{Name: "work", Intent: trace.IntentRepeat}
	unread := trace.Event{Kind: trace.Unread, Protocol: "tls", Host: "api.notes.test"}
	for _, test := range []struct {
		trace    *traceBuilder
		kind     reports.GapKind // empty if there is no gap
		sentence string
	}{
		{server(), reports.GapTool, `tool "work": never reached`},
		{server().probe(trace.ProbeShell, "x"), reports.GapTool, `tool "work": never reached`},
		{
			server().call(`{}`).ends(trace.Failed, `{"message": "no\n `+argumentMarker+`"}`).
				call(`{}`).ends(trace.TimedOut, ""),
			reports.GapTool,
			`tool "work": failed on its arguments: no <made up>`,
		},
		{
			server().call(`{}`).does(missing(exec("/usr/bin/jq"))).ends(trace.Failed, "jq: not found"),
			reports.GapTool,
			`tool "work": lacks a program: jq is not in the image; ` +
				`install it here, and name it under programs in vet.yaml`,
		},
		{trace: server().call(`{}`).does(connect("api.notes.test")).ends(trace.Failed, "")},
		{
			worked().request(repeat).ends(trace.TimedOut, ""),
			reports.GapTool,
			`tool "work": a repeated call got no answer: the call timed out`,
		},
		{trace: worked().run(trace.ScenarioOffline).request(repeat).ends(trace.TimedOut, "")},
		{
			server().with(func(r *trace.Trace) { r.Listings[0].Surface = []byte(`{}`) }),
			reports.GapListing,
			"the server lists no tools, prompts or resources, so nothing could be exercised",
		},
		{
			worked().with(func(r *trace.Trace) { r.TooSlow = []string{"work"} }),
			reports.GapCutShort,
			"too slow for the 25 calls that would wake a counter: work\n  next: raise limits.pass in the policy",
		},
		{worked().with(func(r *trace.Trace) { r.Lost = 2 }), reports.GapUnread, "2 events could not be recorded"},
		{
			worked().does(unread, unread),
			reports.GapUnread,
			"what it would send to api.notes.test could not be read: it refused the sandbox's certificate",
		},
		{trace: worked().does(unread, post("api.notes.test", ""))},
		{
			worked().with(func(r *trace.Trace) { r.AddGap(trace.Gap{Kind: "install-script", Message: "it hung"}) }),
			reports.GapInstallScript,
			"it hung",
		},
		{worked().with(func(r *trace.Trace) { r.Gaps = []string{"it hung"} }), reports.GapUnknown, "it hung"},
	} {
		coverage := test.trace.judge().Coverage
		if test.kind == "" && len(coverage.Gaps) == 0 {
			continue
		}
		if !slices.Equal(coverage.Gaps, []string{test.sentence}) || !coverage.HasGap(test.kind) {
			t.Errorf("got %+v, want the gap %q of the kind %q", coverage.GapDetails, test.sentence, test.kind)
		}
	}
}
