package drift

import (
	"fmt"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func TestEachThingIsToldOnceAndNoneIsLost(t *testing.T) {
	night := func(entry int64, candidates []reports.Candidate, changes ...string) registry.PastResult {
		result := registry.PastResult{Entry: entry}
		result.Candidates = candidates
		for i := 0; i < len(changes); i += 2 {
			result.Changes = append(result.Changes, reports.Change{Kind: changes[i], Message: changes[i+1]})
		}
		return result
	}
	newer := reports.Candidate{Kind: reports.Update, Image: "b"}
	moved := reports.Candidate{Kind: reports.Drift, Image: "c"}
	got := ""
	for _, f := range Gather([]registry.PastResult{
		night(1, []reports.Candidate{newer, moved},
			"waiver", "expired", "update", "rejected", "text", "b", "drift", "moved"),
		night(2, nil, "finding", "other"),
		night(1, []reports.Candidate{newer}, "waiver", "expired", "finding", "once", "update", "held", "text", "b"),
	}) {
		got += fmt.Sprint(f.Entry, ":")
		for _, change := range f.Changes {
			got += " " + change.Message
		}
		for _, other := range f.Others {
			got += fmt.Sprintf(" %s=%s/%d", other.Image, other.Message, len(other.Changes))
		}
		got += "; "
	}
	if want := "1: expired once b=rejected/1 c=moved/0; 2: other; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
