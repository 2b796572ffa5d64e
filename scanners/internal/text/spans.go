package text

import (
	"cmp"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

// Span is a range of bytes, text[Start:End], that breaks a rule.
type Span struct {
	Start, End int
	Rule       string
}

// Spans judges text as a tool's result, and returns the sentences that hold
// injected instructions of high severity or above, and the runs of characters
// that smuggle text. They are in order and do not overlap. Where several rules
// object to one place, its span names the gravest.
func Spans(text string) (spans []Span) {
	matches := slices.DeleteFunc(inspect(text, setting{}, 0), func(m match) bool { return !m.severity.AtLeast(reports.High) })
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.passage.start, b.passage.start) })
	var gravest reports.Severity
	for _, m := range matches {
		passage := text[m.passage.start:m.passage.end]
		start := m.passage.end - len(strings.TrimLeft(passage, " \t\r\n"))
		end := m.passage.start + len(strings.TrimRight(passage, " \t\r\n"))
		if last := len(spans) - 1; last >= 0 && start < spans[last].End {
			if spans[last].End = max(spans[last].End, end); !gravest.AtLeast(m.severity) {
				spans[last].Rule, gravest = m.rule.ID, m.severity
			}
		} else if start < end {
			spans, gravest = append(spans, Span{start, end, m.rule.ID}), m.severity
		}
	}
	return spans
}
