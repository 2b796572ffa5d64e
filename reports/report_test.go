package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestIsAnotherSource(t *testing.T) {
	for _, c := range []struct {
		old, now        string
		sameImage, want bool
	}{
		{"npm:notes", "npm:notes", false, false},
		{"npm:notes", "npm:notes-tools", true, true},
		{"folder:/a", "folder:/b", true, false},
		{"folder:/a", "folder:/b", false, true},
		{"folder:/a", "upload:eve/notes", true, true},
		{"npm:notes", "folder:/b", true, true},
	} {
		if got := IsAnotherSource(c.old, c.now, c.sameImage); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAPersonsDecisionComesBeforeTheVerdict(t *testing.T) {
	for _, c := range []struct {
		verdict Verdict
		status  Status
		want    string
	}{
		{Pass, "", "PASSED"},
		{Pass, Approved, "PASSED"},
		{Pass, Revoked, "REVOKED"},
		{Review, Held, "NEEDS REVIEW"},
		{Review, Approved, "APPROVED"},
		{Review, Rejected, "REJECTED"},
		{Reject, "", "REJECTED"},
		{Reject, Approved, "APPROVED"},
	} {
		report := Report{Verdict: c.verdict, Status: c.status}
		if got := report.headline(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRightsAreHiddenOnlyBehindAGraveRejection(t *testing.T) {
	grave := Finding{Rule: "theft", Severity: Critical}
	right := Finding{Rule: "needs-network", Severity: Medium}
	for name, c := range map[string]struct {
		report Report
		want   int
	}{
		"rejected for theft":     {Report{Verdict: Reject, Findings: []Finding{grave, right}}, 1},
		"rejected for the right": {Report{Verdict: Reject, Findings: []Finding{right}}, 1},
		"held":                   {Report{Verdict: Review, Findings: []Finding{grave, right}}, 2},
	} {
		if got := c.report.shownFindings(); len(got) != c.want || got[0].Rule != c.report.Findings[0].Rule {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNextSteps(t *testing.T) {
	stale := Finding{Rule: "stale-lock", Severity: High}
	theft := Finding{Rule: "theft", Severity: Critical}
	for name, c := range map[string]struct {
		report Report
		want   []string
	}{
		"only scanned":  {Report{Verdict: Pass}, nil},
		"never started": {Report{Verdict: Review, Status: Held}, []string{"Full evidence"}},
		"a stale lock": {
			Report{Verdict: Reject, Findings: []Finding{stale}},
			[]string{"Changed it yourself?", "Disagree?"},
		},
		"more than a stale lock": {
			Report{Verdict: Reject, Findings: []Finding{theft, stale}},
			[]string{"Already using it?", "Disagree?"},
		},
	} {
		var got []string
		for _, step := range c.report.nextSteps() {
			got = append(got, step.prompt)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestArrangeKeepsTheGravestOfFindingsThatAreTheSame(t *testing.T) {
	got := Arrange([]Finding{
		{Rule: "a", Severity: Low, Message: "mild"},
		{Rule: "a", Subject: "other", Severity: Medium, Message: "another subject"},
		{Rule: "a", Severity: High, Message: "grave"},
	})
	if len(got) != 2 || got[0].Message != "grave" || got[1].Message != "another subject" {
		t.Fatalf("got %+v", got)
	}
	// Stored waivers name this ID: it is the start of the SHA-256 of "a\x00\x00".
	if want := "ea6fde9e"; got[0].ID != want {
		t.Errorf("the ID is %s, want %s", got[0].ID, want)
	}
}

func TestExcerpt(t *testing.T) {
	x := func(count int) string { return strings.Repeat("x", count) }
	for _, c := range []struct {
		before, match, after string
		want                 Quote
	}{
		{"a ", "b", " c", Quote{Before: "a ", Text: "b", After: " c"}},
		{x(31), "b", x(31), Quote{Before: "…" + x(30), Text: "b", After: x(30) + "…"}},
		{"é" + x(29), "b", "", Quote{Before: "…" + x(29), Text: "b"}},
		{"", x(91), "c", Quote{Text: x(90) + "…"}},
	} {
		got := Excerpt(c.before+c.match+c.after, len(c.before), len(c.before+c.match))
		if *got != c.want {
			t.Errorf("got %q, want %q", *got, c.want)
		}
	}
}

func TestJSONHasNoNull(t *testing.T) {
	for _, batch := range []Batch{{Several: true}, {Reports: []*Report{{Timings: map[string]int64{}}}}} {
		if got := inFormat(t, batch, "json"); strings.Contains(got, "null") {
			t.Errorf("got %s", got)
		}
	}
}

func TestOneTargetGivesABareReport(t *testing.T) {
	var got struct{ Schema string }
	if err := json.Unmarshal([]byte(inFormat(t, Batch{Reports: []*Report{passedReport()}}, "json")), &got); err != nil {
		t.Fatal(err)
	}
	if got.Schema != Schema {
		t.Errorf("the schema is %q, want %q", got.Schema, Schema)
	}
}

func TestAnUnknownFormatIsRefused(t *testing.T) {
	const want = `there is no format "xml": choose text, json, sarif, markdown, html`
	if err := (Batch{}).Write(io.Discard, "xml"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestWhatIsLeftOutIsCounted(t *testing.T) {
	report := &Report{
		Findings: slices.Repeat([]Finding{{Rule: "a", Severity: Low}}, 32),
		Coverage: Coverage{Gaps: slices.Repeat([]string{"unseen"}, 11)},
		Changes:  &Diff{Changes: slices.Repeat([]Change{{Risk: true}}, 16)},
	}
	for _, c := range []struct{ format, want string }{
		{"text", "= and 29 more of this rule"},
		{"text", " and 3 more, listed"},
		{"text", " and 4 more, listed"},
		{"markdown", "- and 2 more\n"},
	} {
		if got := inFormat(t, Batch{Reports: []*Report{report}}, c.format); !strings.Contains(got, c.want) {
			t.Errorf("%q is missing from:\n%s", c.want, got)
		}
	}
}

func TestTheLastRowOfAFullDiagramStandsForTheRest(t *testing.T) {
	var flows []Flow
	for i := range 26 {
		flows = append(flows, Flow{Data: "a file", Tool: fmt.Sprint(i), To: fmt.Sprint(i, ".test")})
	}
	diagram := newFlowDiagram(flows)
	if len(diagram.Lines) != 24 || diagram.Height() != 24*diagramRowHeight {
		t.Fatalf("it has %d lines and the height %d", len(diagram.Lines), diagram.Height())
	}
	label := diagram.Destinations[23]
	line := diagram.Lines[23]
	if label.Text != "others" || line.Tools != "23 24 25" {
		t.Errorf("the last row has %+v and %+v", label, line)
	}
}
