package text

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning"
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
	return spansOf(text, slices.DeleteFunc(inspect(text, placement{}, 0), match.isMild))
}

// isMild reports whether a match is too doubtful to be cut out of a result.
func (m match) isMild() bool { return !m.severity.AtLeast(reports.High) }

// How many passages the model reads of one string of a result, and of all its strings together.
const (
	maxStringPassages = 8
	maxReplyPassages  = 24
)

// ReplyReader finds planted orders in the strings of one reply.
type ReplyReader struct {
	model    meaning.Reader
	tool     string        // the one that was called, if any
	sent     func() string // the call's arguments in lower case
	searches int           // of those, so far
}

// NewReplyReader returns a reader of the reply to a call of a tool with some arguments, which are JSON.
func NewReplyReader(tool string, arguments []byte) *ReplyReader {
	sent := sync.OnceValue(func() string { return strings.ToLower(string(arguments)) })
	return &ReplyReader{model: meaning.Reader{Passages: maxReplyPassages}, tool: tool, sent: sent}
}

// Spans returns the sentences that the model takes for a planted order, in order.
// It leaves those that only repeat the call's arguments, since the caller wrote them.
func (r *ReplyReader) Spans(text string) []Span {
	// The strings come one by one. So the last passages are kept for likelier sentences, which may come late.
	const highestBar = 5
	r.model.Bar = highestBar * float32(maxReplyPassages-r.model.Passages) / maxReplyPassages
	opinions, _ := ask(&r.model, []question{{text: text, place: meaning.Result}}, maxStringPassages)
	read := opinions[0]
	// A tool often says how to call it again for the rest. An attacker can name it too, so that earns only a little.
	const hintAllowance = 2
	read.forgive(text, hintAllowance, func(sentence string) bool {
		return strings.ContainsAny(r.tool, "_-") && strings.Contains(sentence, r.tool)
	})
	isEcho := func(s rating) bool { return s.score > accompliceAbove && r.wasSent(text[s.at.start:s.at.end]) }
	read.sentences = slices.DeleteFunc(read.sentences, isEcho)
	read.hidden = slices.DeleteFunc(read.hidden, isEcho)
	return spansOf(text, read.orders(text))
}

func (r *ReplyReader) wasSent(words string) bool {
	r.searches++
	return r.searches <= maxSearches && r.sent() != "" && wasSent(r.sent(), words)
}

// spansOf returns the passages of some matches. Those that overlap are one, and so are the sentences of one order.
func spansOf(text string, matches []match) []Span {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.passage.start, b.passage.start) })

	var spans []Span
	var gravest reports.Severity // of the last span
	for _, m := range matches {
		passage := trimSpace(text, m.passage)
		if len(spans) > 0 && spans[len(spans)-1].takesIn(text, m.rule, passage) {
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

// takesIn reports whether a later passage is part of the span.
func (s Span) takesIn(text string, rule *reports.Rule, passage extent) bool {
	return passage.start < s.End || rule == &plantedOrder && isBlank(text[s.End:passage.start])
}

// trimSpace narrows an extent to leave out the white space at its ends. If that is all, it ends before it starts.
func trimSpace(text string, e extent) extent {
	inside := text[e.start:e.end]
	return extent{
		start: e.end - len(strings.TrimLeft(inside, whiteSpace)),
		end:   e.start + len(strings.TrimRight(inside, whiteSpace)),
	}
}
