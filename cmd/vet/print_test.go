package main

import (
	"slices"
	"testing"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACellCannotBeginAColumnOrARow(t *testing.T) {
	wantLines(t, table([][]string{{"NAME", "OWNER"}, {"a\tb\nc", ""}, {"d", "e"}}),
		`NAME    OWNER`,
		`a b\nc`,
		`d       e`)
}

func TestAnOverdueEntryIsMarked(t *testing.T) {
	entry := registry.Entry{Name: "a", Version: "1", Status: reports.Approved, Image: "i", Owner: "o", CheckedAt: "c"}
	other := entry
	other.Image = "j"
	wantLines(t, entryLines([]service.Listed{{Entry: entry}, {Entry: other, Overdue: true}}, registry.Query{}),
		"NAME  VERSION  STATUS    IMAGE  OWNER  CHECKED",
		"a     1        approved  i      o      c",
		"a     1        approved  j      o      c  re-scan overdue")
}

func TestTheListOfKeysLeavesOutThePEMOfADistrustedOne(t *testing.T) {
	keys := []registry.Key{
		{ID: "0a", Public: "stolen\n", Distrusted: true},
		{ID: "1b", Public: "old\n"},
		{ID: "2c", Public: "new\nkey\n"},
	}
	wantLines(t, keyLines(keys), "0a  distrusted", "1b  its approvals stand", "old", "2c  signs now", "new", "key")
}

func TestOnlyARequiredCheckFails(t *testing.T) {
	checks := []pipeline.Check{
		{Name: "state", OK: true, Required: true, Detail: "fine"},
		{Name: "sandbox", Required: true, Detail: "none\n  next: get one"},
		{Name: "go", Detail: "none"},
	}
	wantLines(t, checkLines(checks),
		"ok       state     fine",
		"FAILED   sandbox   none",
		"  next: get one",
		"missing  go        none")
}

func TestADraftNamesTheVersionThatWasResolved(t *testing.T) {
	for source, want := range map[string]string{
		"npm:@acme/notes":                 "npm:@acme/notes@1.0",
		"pypi:notes":                      "pypi:notes@1.0",
		"go:git.test/notes":               "go:git.test/notes@1.0",
		"git:https://git.test/notes":      "git+https://git.test/notes#0a1b",
		"git:https://git.test/all#server": "git+https://git.test/all#0a1b:server",
		"oci:oci.test/notes":              "oci:oci.test/notes@0a1b",
		"oci:/srv/notes.tar":              "",
		"remote:https://notes.test/mcp":   "https://notes.test/mcp",
		"folder:/srv/notes":               "",
	} {
		if got := pinnedSource(&reports.Report{Source: source, Version: "1.0", Resolved: "0a1b"}); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
