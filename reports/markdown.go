package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// A comment on GitHub may have 65,536 characters.
const maxMarkdown = 60_000

// markdown builds a page in which whatever a server may have written stands in a code span.
// Nothing is a link, a mention or markup in there.
type markdown struct{ strings.Builder }

func (m *markdown) line(format string, arguments ...any) {
	fmt.Fprintf(m, format+"\n", arguments...)
}

func (m *markdown) writeTo(w io.Writer) error {
	text := m.String()
	if len(text) > maxMarkdown {
		text = text[:strings.LastIndexByte(text[:maxMarkdown], '\n')] + "\n\nThe rest is left out here; the JSON report has it all.\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// code leaves a text no way out of its span, even in a renderer that takes raw HTML or links first.
func code(text string) string {
	text = strings.NewReplacer("`", "'", "<", "‹", ">", "›", "|", "¦", "](", "] (").Replace(safetext.Unlinked(safetext.Clip(text, 1200)))
	return "`" + cmp.Or(text, " ") + "`"
}

func (b Batch) writeMarkdown(w io.Writer) error {
	m := &markdown{}
	if len(b.Reports)+len(b.Failures) == 0 {
		m.line("%s", nothingToVet)
	}
	if len(b.Reports) > 1 {
		m.line("| Verdict | Server | Why |\n|---|---|---|")
		for _, r := range b.Reports {
			m.line("| %s | %s | %s |", r.headline(), code(r.label()), code(r.Reason))
		}
	}
	for _, f := range b.Failures {
		m.line("\n## NOT VETTED: %s\n", code(f.Target))
		m.list(strings.Split(f.Error, "\n"))
	}
	for _, r := range b.Reports {
		m.report(r)
	}
	return m.writeTo(w)
}

func (m *markdown) report(r *Report) {
	m.line("\n## %s: %s\n\n%s", r.headline(), code(r.label()), code(sentence(r.Reason)))
	if r.Changes != nil {
		m.line("\n### Since %s\n\n%s.\n", code(r.Changes.From), sentence(r.Changes.Summary))
		m.changes(r.Changes.Changes)
	}
	if findings := r.shownFindings(); len(findings) > 0 {
		m.line("\n### Findings\n")
		for _, f := range findings[:min(len(findings), 30)] {
			m.finding(f)
		}
		if len(findings) > 30 {
			m.line("- and %d more", len(findings)-30)
		}
	}
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"Servers", r.serverLines()}, {r.rightsLabel(), r.rightsLines()}, {"Inferred", r.Launch.Inferred}, {"Checked", r.checkedLines()},
		{"Not checked", r.Coverage.gapSentences()}, {"Cannot see", r.Coverage.Limits},
	} {
		if len(section.lines) > 0 {
			m.line("\n### %s\n", section.title)
			m.list(section.lines)
		}
	}
	m.line("\n%s", r.tally())
}

func (m *markdown) list(lines []string) {
	for _, line := range lines {
		m.line("- %s", code(strings.Join(strings.Fields(line), " ")))
	}
}

func (m *markdown) changes(changes []Change) {
	for _, c := range changes {
		m.line("- "+map[bool]string{true: "**%s**", false: "%s"}[c.Risk]+": %s", c.Kind, code(c.Message))
		if len(c.Words) > 0 {
			m.line("  - %s", code(marked(c.Words)))
		}
	}
}

func (m *markdown) finding(f Finding) {
	m.line("- **%s** %s: %s", f.Severity, code(f.Rule), code(f.Message))
	if !f.Severity.AtLeast(Medium) {
		return
	}
	if f.Location != nil {
		m.line("  - at %s", code(f.Location.String()))
	}
	if f.Quote != nil {
		m.line("  - text: %s", code(f.Quote.Before+f.Quote.Text+f.Quote.After))
	}
	for _, step := range f.Evidence {
		m.line("  - %s", code(strings.TrimSuffix(step.Action+" "+safetext.Clip(step.Object, 200)+": "+step.Note, ": ")))
	}
	if f.Waiver != nil {
		m.line("  - waived: %s", code(f.Waiver.Reason))
	}
	if f.Fix != "" {
		m.line("  - fix: %s", code(f.Fix))
	}
}
