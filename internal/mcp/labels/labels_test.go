package labels

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/surface"
)

func TestParseTakesACorrectionAsPeopleTypeIt(t *testing.T) {
	for correction, want := range map[string]string{
		"search=sends,untrusted":    "search untrusted,sends",
		"search = Sends, UNTRUSTED": "search untrusted,sends",
		"a=b=private,private":       "a=b private",
		"add=none":                  "add none",
		"add=":                      "is not TOOL=LABEL",
		"=private":                  "is not TOOL=LABEL",
		"private":                   "is not TOOL=LABEL",
		"add=send":                  `"send" is not one of`,
		"add=none,sends":            `"none" is not one of`,
	} {
		tool, given, err := Parse(correction)
		got := tool + " " + Format(given)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", correction, got, want)
		}
	}
}

func TestAToolOfWhichNothingIsKnownHasEveryLabel(t *testing.T) {
	known := ByTool{"add": {}}
	for tool, want := range map[string]int{"add": 0, "other": 4} {
		if got := known.Of(tool); len(got) != want {
			t.Errorf("%s: got %v", tool, got)
		}
	}
	corrected := known.Corrected(ByTool{"add": {Sends}})
	if Format(corrected.Of("add")) != Sends || len(known.Of("add")) != 0 {
		t.Errorf("got %v from %v", corrected, known)
	}
}

func TestProposeGoesByNamesAndAnnotations(t *testing.T) {
	for _, c := range []struct {
		tool     surface.Tool
		hasLogin bool
		want     string
	}{
		{surface.Tool{Name: "search_docs"}, false, "untrusted,sends"},
		{surface.Tool{Name: "getIssue"}, true, "private,untrusted,sends"},
		{surface.Tool{Name: "whoami", ReadOnly: true}, true, "private,untrusted,sends"},
		{surface.Tool{Name: "find_and_replace"}, true, "private,sends,changes"},
		{surface.Tool{Name: "sql"}, true, "private,untrusted,sends,changes"},
	} {
		if got := Format(Propose([]surface.Tool{c.tool}, c.hasLogin).Of(c.tool.Name)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.tool.Name, got, c.want)
		}
	}
}
