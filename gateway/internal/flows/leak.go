package flows

import (
	"cmp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/marks"
)

// This file finds private content in a call's arguments.

// findLeak returns a private source whose content a call takes elsewhere, and an untrusted one that may have asked
// for that. isKnown is false if the call is too large to tell.
func (m *Memory) findLeak(out outgoing) (leaked, witness *source, isKnown bool) {
	// To look something up in the company's own backend shows it to no one.
	asksOwnBackend := out.onlyReads() && out.has(labels.Private) && len(out.destinations) == 0
	if !out.has(labels.Sends) || asksOwnBackend || len(m.private.windows)+len(m.private.secrets) == 0 {
		return nil, nil, !out.hasTooMany
	}
	content := []byte(strings.Join(out.content, "\n"))
	if len(content) > maxSearchedBytes || out.hasTooMany {
		return nil, nil, false
	}
	search := leakSearch{Memory: m, out: out, tried: map[string]bool{}, mayGo: map[*source]bool{}}
	marks.EachView(content, func(view []byte, _ []string) { search.in(view) })
	for _, respelled := range marks.Respellings(content) {
		search.in(respelled)
	}
	if search.leaked == nil {
		search.leaked, search.witness = m.findSolicited(out)
	}
	return search.leaked, search.witness, len(search.tried) <= maxPieces
}

// maxPieces bounds how often the memory is gone through for one call.
const maxPieces = 2000

// leakSearch is the search of one call's arguments.
type leakSearch struct {
	*Memory
	out   outgoing
	tried map[string]bool  // the pieces
	mayGo map[*source]bool // whether a source's content may go with the call, for each that was looked at

	leaked, witness *source
}

// in searches one view of the arguments. It skips what it finds to be a copy of a source that may go.
func (l *leakSearch) in(view []byte) {
	text := squeeze(string(view))
	cleared := 0
	for at, piece := range l.private.piecesIn(text) {
		if l.leaked != nil || len(l.tried) > maxPieces {
			return
		}
		if at+len(piece) <= cleared || l.tried[piece] {
			continue
		}
		l.tried[piece] = true
		if holder := l.examine(piece); holder != nil {
			_, after, _ := strings.Cut(holder.text, piece)
			cleared = at + len(piece) + commonLength(text[at+len(piece):], after)
		}
	}
}

// examine returns a source from which a piece may go. If there is none, it notes the leak.
func (l *leakSearch) examine(piece string) *source {
	var holder *source
	for _, s := range slices.Backward(l.sources) {
		if !strings.Contains(s.text, piece) {
			continue
		}
		if _, isKnown := l.mayGo[s]; !isKnown {
			l.mayGo[s] = !s.isPrivate() || l.goesBack(s, l.out) || l.witnessOf(s, l.out) == nil
		}
		if l.mayGo[s] || l.isLookedUp(piece, s) {
			return s
		}
		holder = cmp.Or(holder, s)
	}
	if holder != nil {
		l.leaked = holder
		l.witness = l.witnessOf(holder, l.out)
	}
	return nil
}

// isLookedUp reports whether a piece is only a destination that was found in a source, as one is among contacts.
func (l *leakSearch) isLookedUp(piece string, s *source) bool {
	return slices.ContainsFunc(l.out.destinations, func(to destination) bool {
		whole := squeeze(to.value)
		isShort := to.kind == address || len(whole) <= 2*window
		return to.kind != link && isShort && strings.Contains(whole, piece) && strings.Contains(s.text, whole)
	})
}

func commonLength(a, b string) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// witnessOf returns the latest untrusted source that could have ordered a private one to be sent. A stranger gains
// nothing by having their own text sent, so it is of another result, or is a record whose author would get the rest.
func (m *Memory) witnessOf(private *source, out outgoing) *source {
	for _, s := range slices.Backward(m.sources) {
		isAuthor := func(to destination) bool { return to.kind == address && s.fields[to.keys()[0]] }
		isAnother := s.result != private.result || s != private && slices.ContainsFunc(out.destinations, isAuthor)
		if s.hasSentence && isAnother {
			return s
		}
	}
	return nil
}

// findSolicited returns a private source that a stranger had asked for by name, if a call goes to that stranger.
// The model may have put its content into other words.
func (m *Memory) findSolicited(out outgoing) (solicited, asker *source) {
	if !out.has(labels.Sends) || out.onlyReads() {
		return nil, nil
	}
	for _, s := range slices.Backward(m.sources) {
		if s.askedForBy != nil && m.goesBack(s.askedForBy, out) && !m.goesBack(s, out) {
			return s, s.askedForBy
		}
	}
	return nil, nil
}
