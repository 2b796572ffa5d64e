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
func Spans(text string) []Span {
	isMild := func(m match) bool { return !m.severity.AtLeast(reports.High) }
	matches := slices.DeleteFunc(inspect(text, placement{}, 0), isMild)
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.passage.start, b.passage.start) })

	var spans []Span
	var gravest reports.Severity // of the last span
	for _, m := range matches {
		passage := trimSpace(text, m.passage)
		if len(spans) > 0 && passage.start < spans[len(spans)-1].End {
			last := &spans[len(spans)-1]
			last.End = max(last.End, passage.end)
			if !gravest.AtLeast(m.severity) {
				last.Rule = m.rule.ID
				gravest = m.severity
			}
			continue
		}
		if passage.start < passage.end {
			spans = append(spans, Span{Start: passage.start, End: passage.end, Rule: m.rule.ID})
			gravest = m.severity
		}
	}
	return spans
}

// trimSpace narrows an extent to leave out the white space at its ends. If that is all, it ends before it starts.
func trimSpace(text string, e extent) extent {
	inside := text[e.start:e.end]
	return extent{
		start: e.end - len(strings.TrimLeft(inside, whiteSpace)),
		end:   e.start + len(strings.TrimRight(inside, whiteSpace)),
	}
}
