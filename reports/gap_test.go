package reports

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAGapKeepsItsKindThroughJSON(t *testing.T) {
	gaps := []Gap{
		{Kind: GapTool, Tool: `say "hi"`, Message: "never reached"},
		{Kind: GapFiles, Message: `tool "x": a file's name can look like a tool's gap`},
	}
	var stored, read Report
	stored.Coverage.AddGaps(gaps...)
	text, err := json.Marshal(stored)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	if got := read.Coverage.AllGaps(); !slices.Equal(got, gaps) {
		t.Errorf("got %q, want %q", got, gaps)
	}
	if want := []string{`tool "say \"hi\"": never reached`, gaps[1].Message}; !slices.Equal(read.Coverage.Gaps, want) {
		t.Errorf("the sentences are %q, want %q", read.Coverage.Gaps, want)
	}
	if !read.Coverage.HasGap(GapFiles) || read.Coverage.HasGap(GapHosted) {
		t.Errorf("HasGap disagrees with %q", gaps)
	}
}

func TestGapsThatWereStoredWithoutAKindStillOpen(t *testing.T) {
	for sentence, want := range map[string]Gap{
		`tool "search": never reached`:     {Kind: GapTool, Tool: "search", Message: "never reached"},
		`tool "a\": b": no answer: closed`: {Kind: GapTool, Tool: `a": b`, Message: "no answer: closed"},
		`tool "search" is odd`:             {Kind: GapUnknown, Message: `tool "search" is odd`},
		`tool use was not seen`:            {Kind: GapUnknown, Message: `tool use was not seen`},
		`the server never started`:         {Kind: GapUnknown, Message: `the server never started`},
	} {
		coverage := Coverage{Gaps: []string{sentence}}
		added := Gap{Kind: GapHosted, Message: "it is hosted"}
		coverage.AddGaps(added)
		if got := coverage.AllGaps(); !slices.Equal(got, []Gap{want, added}) {
			t.Errorf("%s: got %#v", sentence, got)
		}
	}
}

func TestToolsThatFailedAlikeShareASentence(t *testing.T) {
	var coverage Coverage
	coverage.AddGaps(
		Gap{Kind: GapTool, Tool: "a", Message: "never reached"},
		Gap{Kind: GapUnread, Message: "never reached"},
		Gap{Kind: GapTool, Tool: "b", Message: "no answer"},
		Gap{Kind: GapTool, Tool: "c", Message: "never reached"},
	)
	want := []string{`tools "a", "c": never reached`, "never reached", `tool "b": no answer`}
	if got := coverage.gapSentences(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
