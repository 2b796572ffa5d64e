package changes

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestWhichChangesOfASurfaceAddRisk(t *testing.T) {
	const before = `{"serverInfo": {"version": "1.0"}, "tools": [{"name": "a", "description": "Pays account 12 as of 2026-01-05.", "annotations": {"readOnlyHint": false},
		"inputSchema": {"properties": {"path": {"type": "string"}}}}]}`
	for _, c := range []struct{ old, now, want string }{
		{`"1.0"`, `"1.1"`, "version false"}, {`"1.0"`, `"1.0 and more words"`, "text true"}, {"2026-01-05", "2026-02-11", "version false"}, {"12", "13", "text true"},
		{"false", "true", "annotation true"}, {`"string"`, `"number"`, "schema true"}, {`"type"`, `"x-note": "hi", "type"`, "schema true"},
		{`"annotations": {"readOnlyHint": false},`, "", "schema false"}, {`"tools": [`, `"tools": [{"name": "b"}, `, "tool true"},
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

func TestALongTextShowsOnlyWhatChanged(t *testing.T) {
	same := strings.Repeat("word ", 300)
	edits := compareWords("Start "+same+"old "+same, "Start "+same+"new "+same)
	if len(edits) != 4 || edits[1] != (reports.Edit{Op: reports.Removed, Text: "old "}) || edits[2].Text != "new " || len(edits[0].Text)+len(edits[3].Text) > 80 {
		t.Errorf("the edits are %+v", edits)
	}
}
