package main

import (
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestEachLineOfAListIsATarget(t *testing.T) {
	for name, c := range map[string]struct {
		list string
		want []string
	}{
		"two packages":            {"a\t1.0\n@corp/b\t2.0\n", []string{"npm:a@1.0", "npm:@corp/b@2.0"}},
		"a heading":               {"name\tversion\na\t1.0\n", []string{"npm:a@1.0"}},
		"further columns":         {"a\t1.0\t9000 downloads", []string{"npm:a@1.0"}},
		"a package named version": {"version\t1.0\n", []string{"npm:version@1.0"}},
		"no version":              {"a\n\n", nil},
	} {
		if got := parseList("npm", c.list); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheSummaryCountsToolsVerdictsAndFindings(t *testing.T) {
	held := &reports.Report{Target: "npm:held@1", Verdict: reports.Review}
	held.Coverage.Tools = 4
	held.Coverage.PerTool = []reports.ToolCoverage{
		{ValidInput: true, Outcome: reports.ToolSucceeded},
		{ValidInput: true, Outcome: reports.ToolReachedUpstream},
		{ValidInput: true},
		{},
	}
	held.Findings = []reports.Finding{{Severity: reports.Low}, {Severity: reports.Medium}, {Severity: reports.High}}
	passed := &reports.Report{Target: "npm:passed@1", Verdict: reports.Pass}
	passed.Coverage.Tools = 1
	passed.Coverage.PerTool = []reports.ToolCoverage{{ValidInput: true, Outcome: reports.ToolSucceeded}}
	notPinned := &reports.Report{Target: "npm:absent@1"}

	var summary strings.Builder
	summarise(&summary, []*reports.Report{held, passed, notPinned})

	var got []string
	for line := range strings.Lines(summary.String()) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{
		"TARGET VERDICT TOOLS VALID EXERCISED GOOD FINDINGS SECONDS",
		"npm:held@1 review 4 3 2 1 2 0",
		"npm:passed@1 pass 1 1 1 1 0 0",
		"npm:absent@1 0 0 0 0 0 0",
		"",
		"2 of 3 list their tools. " +
			"Of those 5 tools, 4 were called with valid arguments, 3 exercised, and 2 gave a good result.",
		"1 pass, 1 review, 0 reject, 1 not pinned. Findings of medium or above: median 0, most 2.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
