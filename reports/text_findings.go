package reports

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/internal/text/safetext"
)

// Findings of one rule beyond this many are counted rather than shown.
const shownPerRule = 3

// findings writes each finding as a compiler writes an error. Minor ones get one line each, with no space between.
func (t *terminal) findings(findings []Finding) {
	total := map[string]int{}
	for _, f := range findings {
		total[f.Rule]++
	}
	seen := map[string]int{}
	afterMinor := false
	for _, f := range findings {
		seen[f.Rule]++
		if seen[f.Rule] > shownPerRule {
			continue
		}
		minor := !f.Severity.AtLeast(Medium)
		if !minor || !afterMinor {
			t.line("")
		}
		afterMinor = minor
		t.line("%s[%s]: %s", f.level(), f.Rule, safetext.Clip(f.Message, 400))
		if !minor {
			t.evidence(f)
			t.footnotes(f)
		}
		if seen[f.Rule] == shownPerRule && total[f.Rule] > shownPerRule {
			t.line("      = and %d more of this rule, listed by --format json", total[f.Rule]-shownPerRule)
		}
	}
}

// evidence writes where a finding is, and the text or the events that show it.
func (t *terminal) evidence(f Finding) {
	if f.Where != "" {
		t.line("    --> %s", f.Where)
	}
	if f.Location != nil {
		t.line("    --> %s", f.Location)
	}
	if f.Quote == nil && len(f.Evidence) == 0 {
		return
	}
	t.line("      |")
	if f.Quote != nil {
		t.quote(*f.Quote)
	}
	for _, step := range f.Evidence {
		t.step(step)
	}
	t.line("      |")
}

func (t *terminal) footnotes(f Finding) {
	if waiver := f.Waiver; waiver != nil {
		t.line("      = waived by %s until %s: %s", waiver.By, waiver.Expires.Format("2006-01-02"), waiver.Reason)
	}
	if f.Severity.AtLeast(High) {
		t.line("      = severity: %s (finding %s)", f.Severity, f.ID)
	}
	if f.Fix != "" {
		t.line("      = fix: %s", f.Fix)
	}
	if f.Replay != "" && f.Severity.AtLeast(High) {
		t.line("      = replay: %s", f.Replay)
	}
}

// quote writes a server's text, and underlines the part that matters.
func (t *terminal) quote(q Quote) {
	indent := strings.Repeat(" ", shownWidth(q.Before))
	underline := strings.Repeat("^", max(1, shownWidth(q.Text)))
	t.line("      | %s%s%s", q.Before, q.Text, q.After)
	t.line("      | %s%s", indent, underline)
}

// step writes one event, with its number in the trace where a compiler has the line number.
func (t *terminal) step(s Step) {
	number := ""
	if s.Event > 0 {
		number = strconv.Itoa(s.Event)
	}
	object := safetext.Clip(s.Object, 160)
	t.line("%5s | %-8s %s", number, s.Action, object)
	if s.Note != "" {
		underline := strings.Repeat("^", min(shownWidth(object), 40))
		t.line("      | %-8s %s %s", "", underline, s.Note)
	}
}

// shownWidth counts the characters that text has once it is escaped.
func shownWidth(text string) int { return utf8.RuneCountInString(safetext.Masked(text)) }
