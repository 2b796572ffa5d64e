package reports

import (
	"fmt"
	"io"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	labelWidth = 13
	shownGaps  = 8
)

// terminal builds text for a terminal. Everything goes through line, which escapes it.
type terminal struct{ text strings.Builder }

func (t *terminal) line(format string, arguments ...any) {
	escaped := safetext.Masked(fmt.Sprintf(format, arguments...))
	t.text.WriteString(strings.TrimRight(escaped, " ") + "\n")
}

// labelled writes lines in a column, with the label beside the first.
func (t *terminal) labelled(label string, lines ...string) {
	for _, line := range lines {
		t.line("%-*s%s", labelWidth, label, line)
		label = ""
	}
}

func (t *terminal) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, t.text.String())
	return err
}

// WriteText writes the report for a person at a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := &terminal{}
	out.report(r)
	return out.writeTo(w)
}

// writeText writes each report. If several targets were asked for, a line for each one follows.
func (b Batch) writeText(w io.Writer) error {
	out := &terminal{}
	for _, r := range b.Reports {
		out.report(r)
		if b.Several {
			out.line("")
		}
	}
	if b.Several {
		out.overview(b)
	}
	return out.writeTo(w)
}

func (t *terminal) overview(b Batch) {
	for _, r := range b.Reports {
		t.line("%-13s %s", r.headline(), r.Target)
	}
	for _, failure := range b.Failures {
		t.line("%-13s %s", "NOT VETTED", failure.Target)
	}
	if b.isEmpty() {
		t.line("%s", nothingToVet)
	}
}

func (t *terminal) report(r *Report) {
	t.line("%s  %s  %s", r.headline(), r.label(), ShortDigest(r.Digests.Image))
	t.line("%s.", sentence(r.Reason))
	t.riskyChanges(r.Changes)
	t.servers(r.Servers)
	t.findings(r.shownFindings())
	t.line("")
	t.labelled(r.rightsLabel(), r.rightsLines()...)
	t.labelled("Labels", r.labelLines()...)
	t.labelled("Provenance", r.provenanceLines()...)
	t.labelled("Sign-in", r.signInLines()...)
	t.labelled("Variants", r.variantLines()...)
	t.labelled("Settings", r.settingsLines()...)
	t.labelled("Supplied", r.Contents.Supplied...)
	t.labelled("Inferred", r.Launch.Inferred...)
	t.labelled("Checked", r.checkedLines()...)
	t.gaps(r.Coverage.gapSentences())
	t.labelled("Cannot see", r.Coverage.Limits...)
	for _, d := range r.Decisions {
		what := strings.TrimSpace(string(d.Status) + " " + d.Finding)
		t.labelled("Decision", fmt.Sprintf("%s by %s at %s: %s", what, d.By, d.At, d.Reason))
	}
	for _, e := range r.Endorsements {
		t.labelled("Endorsed", "by "+e.By+", with the rights: "+e.Rights, "to approve those, add --second "+e.ID)
	}
	t.labelled("Note", r.Notes...)
	t.line("%s", r.tally())
	t.nextSteps(r.nextSteps())
}

func (t *terminal) servers(servers []ConfiguredServer) {
	if servers != nil {
		t.line("")
	}
	for _, server := range servers {
		t.line("- %s", server.title())
		t.line("    (%s)", server.facts())
		if server.Next != "" {
			t.line("    next: %s", server.Next)
		}
	}
}

// gaps writes the first gaps. A gap's later lines quote the server, so they stand behind a bar.
func (t *terminal) gaps(gaps []string) {
	var lines []string
	for _, gap := range firstOf(gaps, shownGaps) {
		for i, line := range strings.Split(gap, "\n") {
			if i > 0 && !strings.HasPrefix(line, "  ") {
				line = "  | " + line
			}
			lines = append(lines, line)
		}
	}
	if len(gaps) > shownGaps {
		lines = append(lines, fmt.Sprintf("and %d more, listed by --format json", len(gaps)-shownGaps))
	}
	t.labelled("Not checked", lines...)
}

func (t *terminal) nextSteps(steps []nextStep) {
	if len(steps) == 0 {
		return
	}
	t.line("")
	t.line("Next")
	for _, step := range steps {
		t.line("  %-20s %s", step.prompt, step.action)
	}
}
