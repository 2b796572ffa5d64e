package flows

import (
	"slices"

	"vet.invalid/vet/internal/text/words"
)

// This file finds the destinations that came from untrusted prose.

// findSteered returns the destinations that were first named in untrusted prose, and the source of one of them.
func (m *Memory) findSteered(out outgoing) (steered []destination, planter *source) {
	for _, to := range slices.Concat(out.destinations, out.embedded) {
		if to.kind == record || m.allowed[to.keys()[0]] || m.isCorrespondent(out, to) || m.isPayee(out.Call, to) {
			continue
		}
		for _, key := range to.keys() {
			first, isPlanted := m.firstMention(to, key)
			if isPlanted {
				steered = append(steered, to)
				planter = first
			}
			if first != nil {
				break
			}
		}
	}
	return steered, planter
}

// isCorrespondent reports whether a message goes to someone who sent one, or was sent it too.
func (m *Memory) isCorrespondent(out outgoing, to destination) bool {
	const messaging = "reply answer respond send mail email message draft event invite meeting"
	if to.kind != address || slices.Contains(out.copied, to) || !words.Any(words.Split(out.Tool), messaging) {
		return false
	}
	key := to.keys()[0]
	return slices.ContainsFunc(m.sources, func(s *source) bool { return s.fields[key] })
}

// isPayee reports whether a bank account is one that the server itself keeps, even if an invoice named it first.
func (m *Memory) isPayee(call Call, to destination) bool {
	key := to.keys()[0]
	return bankAccount.MatchString(to.value) && slices.ContainsFunc(m.sources, func(s *source) bool {
		return s.isDirectory && s.call.Server == call.Server && s.fields[key]
	})
}

// search is how far the memory has been searched for one key of a destination, and what was found.
type search struct {
	searched  int // sources
	first     *source
	isPlanted bool
}

type searchKey struct {
	destination
	key string
}

// firstMention returns the earliest source that has a destination's key, and whether it stands in untrusted prose.
// What was known before a stranger named it is the user's own. It goes on from where it last stopped.
func (m *Memory) firstMention(to destination, key string) (first *source, isPlanted bool) {
	const longestKept = 200
	if squeeze(key) == "" {
		return nil, false
	}
	wanted := newMention(to, squeeze(key))
	found := m.searches[searchKey{to, key}]
	for ; found.first == nil && found.searched < len(m.sources); found.searched++ {
		s := m.sources[found.searched]
		switch {
		case s.hasInScope(key):
			found.first = s
		case s.isUntrusted() && wanted.isIn(s):
			found.first = s
			found.isPlanted = true
		case s.vouchesFor(to, key):
			found.first = s
		}
	}
	if len(m.searches) >= maxSearches {
		clear(m.searches)
	}
	if len(to.value) <= longestKept {
		m.searches[searchKey{to, key}] = found
	}
	return found.first, found.isPlanted
}
