package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestWhichChangesOfASurfaceAddRisk(t *testing.T) {
	const before = `{"serverInfo": {"version": "1.0"}, "tools": [{"name": "a",
		"description": "Pays account 12 as of 2026-01-05.", "annotations": {"readOnlyHint": false},
		"inputSchema": {"properties": {"path": {"type": "string"}}}}]}`
	for _, c := range []struct{ old, now, want string }{
		{`"1.0"`, `"1.1"`, "version false"},
		{`"1.0"`, `"1.0 and more words"`, "text true"},
		{"2026-01-05", "2026-02-11", "version false"},
		{"12", "13", "text true"},
		{"false", "true", "annotation true"},
		{`"string"`, `"number"`, "schema true"},
		{`"type"`, `"x-note": "hi", "type"`, "schema true"},
		{`"annotations": {"readOnlyHint": false},`, "", "schema false"},
		{`"tools": [`, `"tools": [{"name": "b"}, `, "tool true"},
		{`}}}}]`, `}}}}, {"name": "a"}]`, "tool true"},
		{`"name": "a",`, `"name": "a", "title": "A",`, "text false"},
		{`"serverInfo"`, `"instructions": "Be brief.", "serverInfo"`, "text true"},
	} {
		var got []string
		for _, change := range Surfaces([]byte(before), []byte(strings.Replace(before, c.old, c.now, 1))) {
			got = append(got, fmt.Sprint(change.Kind, " ", change.Risk))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s to %s: %q, want %s", c.old, c.now, got, c.want)
		}
	}
}

func TestToolsThatChangedAlikeShareALine(t *testing.T) {
	const before = `{"tools": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`
	const limit = `, "inputSchema": {"properties": {"limit": {"type": "integer", "minimum": 1}}}}`
	got := messages(Surfaces([]byte(before), []byte(strings.ReplaceAll(before, `"}`, `"`+limit))))
	if want := []string{`! now has argument limit (tool "a" and 2 more)`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongTextShowsOnlyWhatChanged(t *testing.T) {
	same := strings.Repeat("word ", 300)
	got := compareWords("Start "+same+"old "+same, "Start "+same+"new "+same)
	want := []reports.Edit{
		{Op: reports.Kept, Text: "… word word word word word "},
		{Op: reports.Removed, Text: "old "},
		{Op: reports.Added, Text: "new "},
		{Op: reports.Kept, Text: "word word word word word … "},
	}
	if !slices.Equal(got, want) {
		t.Errorf("the edits are %+v", got)
	}
}
