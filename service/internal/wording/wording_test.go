package wording

import (
	"encoding/json"
	"strings"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func TestARecordIsASentence(t *testing.T) {
	for _, c := range []struct{ kind, detail, sentence string }{
		{"call", `{"tool": "read", "outcome": "ok"}`, "Called the tool read of notes, with the outcome: ok."},
		{"call", `{"tool": "{subject}", "outcome": "refused"}`, "tool {subject} of notes"},
		{"flow", `{"tool": "send", "kind": "run-refused", "from": ["a", "b"], "outcome": "logged"}`, "from a, b,"},
		{"rule", `{"tool": "pay", "rule": "finance", "outcome": "denied"}`, "The rule finance met"},
		{"violation", `{"what": "blocked a.test. If it is needed, ask", "times": 4}`, "a.test (4 times so far)."},
		{"approved", `{"endorsers": ["ada", "bo"], "reason": "fine."}`, "ada and bo approved notes: fine. Rights"},
		{"waived", `{"finding": "F1", "expires": "2030-01-02T00:00:00Z"}`, "F1 of notes until 2030-01-02"},
		{"novel", `{"count": 3, "of": {"a": true}}`, "novel notes: count 3; of a true."},
	} {
		record := registry.Record{Event: registry.Event{Kind: c.kind, Subject: "notes"}}
		if err := json.Unmarshal([]byte(c.detail), &record.Detail); err != nil {
			t.Fatal(err)
		}
		if got := Record(record); !strings.Contains(got, c.sentence) {
			t.Errorf("%s: got %q", c.detail, got)
		}
	}
}

func TestARightSaysWhatFollowsFromIt(t *testing.T) {
	all := reports.Permissions{
		Credentials: map[string][]string{"BOUND": {"a.test"}},
		Places:      map[string][]string{"BOUND": {"path"}, "UNBOUND": {"path"}},
	}
	for right, want := range map[string]string{
		"network=*:443":          "anywhere",
		"network=127.0.0.1:5432": "the user's own machine",
		"env=BOUND":              "requests to a.test, as path; the server never sees it",
		"env=UNBOUND":            "goes to no host",
		"env=HELD":               "sees it in full",
		"write=~/.notes":         "not the user's home",
		"write=/srv":             "Change /srv (on the user's machine)",
		"exec=*":                 "any program",
	} {
		if got := Right(right, all).String(); !strings.Contains(got, want) {
			t.Errorf("%s: %s", right, got)
		}
	}
}
