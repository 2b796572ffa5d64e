package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	// A comment on GitHub may have 65,536 characters.
	maxMarkdown         = 60_000
	maxMarkdownFindings = 30
)

// markdown builds a page in which whatever a server may have written stands in a code span.
// Nothing is a link, a mention or markup in there.
type markdown struct{ text strings.Builder }

func (m *markdown) line(format string, arguments ...any) {
	fmt.Fprintf(&m.text, format+"\n", arguments...)
}

// writeTo cuts a long page at the end of a line, so that no code span is left open.
func (m *markdown) writeTo(w io.Writer) error {
	text := m.text.String()
	if len(text) > maxMarkdown {
		lastLineEnd := strings.LastIndexByte(text[:maxMarkdown], '\n')
		text = text[:lastLineEnd] + "\n\nThe rest is left out here; the JSON report has it all.\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// codeSpanEscapes replaces whatever could end a code span or a table cell, or start a tag or a link.
var codeSpanEscapes = strings.NewReplacer("`", "'", "<", "‹", ">", "›", "|", "¦", "](", "] (")

// codeSpan quotes text so that it cannot get out of its span, even in a renderer that takes raw HTML or links first.
func codeSpan(text string) string {
	text = codeSpanEscapes.Replace(safetext.Defanged(safetext.Clip(text, 1200)))
	return "`" + cmp.Or(text, " ") + "`"
}

func (b Batch) writeMarkdown(w io.Writer) error {
	out := &markdown{}
	if b.isEmpty() {
		out.line("%s", nothingToVet)
	}
	if len(b.Reports) > 1 {
		out.line("| Verdict | Server | Why |\n|---|---|---|")
		for _, r := range b.Reports {
			out.line("| %s | %s | %s |", r.headline(), codeSpan(r.label()), codeSpan(r.Reason))
		}
	}
	for _, failure := range b.Failures {
		out.line("\n## NOT VETTED: %s\n", codeSpan(failure.Target))
		out.list(strings.Split(failure.Error, "\n"))
	}
	for _, r := range b.Reports {
		out.report(r)
	}
	return out.writeTo(w)
}

func (m *markdown) report(r *Report) {
	m.line("\n## %s: %s\n\n%s", r.headline(), codeSpan(r.label()), codeSpan(sentence(r.Reason)))
	if r.Changes != nil {
		m.line("\n### Since %s\n\n%s.\n", codeSpan(r.Changes.From), sentence(r.Changes.Summary))
		m.changes(r.Changes.Changes)
	}
	m.findings(r.shownFindings())
	m.section("Servers", r.serverLines())
	m.section(r.rightsLabel(), r.rightsLines())
	m.section("Provenance", r.provenanceLines())
	m.section("Sign-in", r.signInLines())
	m.section("Labels", r.labelLines())
	m.section("Variants", r.variantLines())
	m.section("Settings", r.settingsLines())
	m.section("Supplied", r.Contents.Supplied)
	m.section("Inferred", r.Launch.Inferred)
	m.section("Checked", r.checkedLines())
	m.section("Not checked", r.Coverage.gapSentences())
	m.section("Cannot see", r.Coverage.Limits)
	m.line("\n%s", r.tally())
}

// section writes a list under a title, or nothing if the list is empty.
func (m *markdown) section(title string, lines []string) {
	if len(lines) > 0 {
		m.line("\n### %s\n", title)
		m.list(lines)
	}
}

func (m *markdown) list(lines []string) {
	for _, line := range lines {
		m.line("- %s", codeSpan(strings.Join(strings.Fields(line), " ")))
	}
}

func (m *markdown) changes(changes []Change) {
	for _, change := range changes {
		kind := change.Kind
		if change.Risk {
			kind = "**" + kind + "**"
		}
		m.line("- %s: %s", kind, codeSpan(change.Message))
		if len(change.Words) > 0 {
			m.line("  - %s", codeSpan(wordDiff(change.Words)))
		}
	}
}

func (m *markdown) findings(findings []Finding) {
	if len(findings) == 0 {
		return
	}
	m.line("\n### Findings\n")
	for _, f := range firstOf(findings, maxMarkdownFindings) {
		m.finding(f)
	}
	if more := len(findings) - maxMarkdownFindings; more > 0 {
		m.line("- and %d more", more)
	}
}

func (m *markdown) finding(f Finding) {
	m.line("- **%s** %s: %s", f.Severity, codeSpan(f.Rule), codeSpan(f.Message))
	if !f.Severity.AtLeast(Medium) {
		return
	}
	if f.Location != nil {
		m.line("  - at %s", codeSpan(f.Location.String()))
	}
	if f.Quote != nil {
		m.line("  - text: %s", codeSpan(f.Quote.Before+f.Quote.Text+f.Quote.After))
	}
	for _, step := range f.Evidence {
		event := step.Action + " " + safetext.Clip(step.Object, 200) + ": " + step.Note
		m.line("  - %s", codeSpan(strings.TrimSuffix(event, ": ")))
	}
	if f.Waiver != nil {
		m.line("  - waived: %s", codeSpan(f.Waiver.Reason))
	}
	if f.Fix != "" {
		m.line("  - fix: %s", codeSpan(f.Fix))
	}
}
