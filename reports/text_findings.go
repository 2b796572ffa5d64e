package reports

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/internal/text/safetext"
)

func (f Finding) level() string {
	switch {
	case f.Waiver != nil || !f.Severity.AtLeast(Medium):
		return "note"
	case f.Severity.AtLeast(High):
		return "error"
	}
	return "warning"
}

func (p *page) findings(findings []Finding) {
	total, shown := map[string]int{}, map[string]int{}
	for _, f := range findings {
		total[f.Rule]++
	}
	inNotes := false
	for _, f := range findings {
		if shown[f.Rule]++; shown[f.Rule] > shownPerRule {
			continue
		}
		brief := !f.Severity.AtLeast(Medium)
		if !brief || !inNotes {
			p.line("")
		}
		inNotes = brief
		p.line("%s[%s]: %s", f.level(), f.Rule, safetext.Clip(f.Message, 400))
		if !brief {
			p.details(f)
		}
		if more := total[f.Rule] - shownPerRule; shown[f.Rule] == shownPerRule && more > 0 {
			p.line("      = and %d more of this rule, listed by --format json", more)
		}
	}
}

func (p *page) details(f Finding) {
	if f.Where != "" {
		p.line("    --> %s", f.Where)
	}
	if f.Location != nil {
		p.line("    --> %s", f.Location)
	}
	if f.Quote != nil || len(f.Evidence) > 0 {
		p.line("      |")
		if f.Quote != nil {
			p.quote(*f.Quote)
		}
		for _, step := range f.Evidence {
			p.step(step)
		}
		p.line("      |")
	}
	if f.Waiver != nil {
		p.line("      = waived by %s until %s: %s", f.Waiver.By, f.Waiver.Expires.Format("2006-01-02"), f.Waiver.Reason)
	}
	if f.Severity.AtLeast(High) {
		p.line("      = severity: %s (finding %s)", f.Severity, f.ID)
	}
	if f.Fix != "" {
		p.line("      = fix: %s", f.Fix)
	}
	if f.Replay != "" && f.Severity.AtLeast(High) {
		p.line("      = replay: %s", f.Replay)
	}
}

func (p *page) quote(q Quote) {
	p.line("      | %s%s%s", q.Before, q.Text, q.After)
	p.line("      | %s%s", strings.Repeat(" ", width(q.Before)), strings.Repeat("^", max(1, width(q.Text))))
}

func (p *page) step(s Step) {
	number := ""
	if s.Event > 0 {
		number = strconv.Itoa(s.Event)
	}
	object := safetext.Clip(s.Object, 160)
	p.line("%5s | %-8s %s", number, s.Action, object)
	if s.Note != "" {
		p.line("      | %-8s %s %s", "", strings.Repeat("^", min(width(object), 40)), s.Note)
	}
}

func width(text string) int { return utf8.RuneCountInString(safetext.Shown(text)) }

func (l Location) String() string {
	text := l.File
	if l.Line > 0 {
		text += fmt.Sprintf(":%d", l.Line)
	}
	if l.Package != "" {
		text += " (in " + l.Package + ")"
	}
	return text
}

func (p *page) servers(servers []ConfiguredServer) {
	if servers != nil {
		p.line("")
	}
	for _, s := range servers {
		p.line("- %s: %s", s.Name, safetext.Clip(s.Launch, 200))
		p.line("    (%s)", s.facts())
	}
}

func (r *Report) serverLines() (lines []string) {
	for _, s := range r.Servers {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", s.Name, safetext.Clip(s.Launch, 200), s.facts()))
	}
	return lines
}

func (s ConfiguredServer) facts() string {
	facts := []string{map[bool]string{true: "approved", false: "not approved"}[s.Approved]}
	for _, fact := range []struct {
		holds bool
		text  string
	}{{s.Floating, "floating version"}, {len(s.Secrets) > 0, "inline " + strings.Join(s.Secrets, ", ")}, {s.Disabled, "disabled"}, {s.Scope != "", "in " + s.Scope}} {
		if fact.holds {
			facts = append(facts, fact.text)
		}
	}
	return strings.Join(facts, "; ")
}
