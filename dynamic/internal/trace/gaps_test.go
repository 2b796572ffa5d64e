package trace

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestGapsKeepTheirKinds(t *testing.T) {
	var recorded Trace
	recorded.AddGap(Gap{"listing", "tools/list failed"})
	recorded.AddGap(Gap{"unread", "a reply was too large"})
	recorded.AddGap(Gap{"unread", "a reply was too large"})
	recorded.PrependGap(Gap{"not-started", "it never started"})
	recorded.RemoveGaps("listing")

	want := []Gap{{"not-started", "it never started"}, {"unread", "a reply was too large"}}
	if got := recorded.AllGaps(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStoredGaps(t *testing.T) {
	for stored, want := range map[string][]Gap{
		`{}`:                   nil,
		`{"gaps": ["a", "b"]}`: {{"", "a"}, {"", "b"}},
		`{"gaps": ["a", "b"], "gap_kinds": ["unread", "listing"]}`: {{"unread", "a"}, {"listing", "b"}},
		`{"gaps": ["a", "b"], "gap_kinds": ["unread"]}`:            {{"", "a"}, {"", "b"}},
	} {
		var recorded Trace
		if err := json.Unmarshal([]byte(stored), &recorded); err != nil {
			t.Fatal(err)
		}
		if got := recorded.AllGaps(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", stored, got, want)
		}
	}
}
