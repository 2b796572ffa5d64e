package flows

import (
	"slices"
)

// This file tells whether data goes back where it came from.

// goesBack reports whether a call goes only where a source came from: to the people on a mail, or to the same place
// on the same server.
func (m *Memory) goesBack(s *source, out outgoing) bool {
	ofKinds := func(kinds ...destinationKind) []destination {
		return slices.DeleteFunc(slices.Clone(out.destinations), func(to destination) bool {
			return !slices.Contains(kinds, to.kind)
		})
	}
	isElsewhere := func(to destination) bool {
		keys := to.keys()
		return !s.hasInScope(keys[len(keys)-1]) && !m.isParty(s, keys[0])
	}
	if outside := ofKinds(address, link); len(outside) > 0 {
		return !slices.ContainsFunc(outside, isElsewhere)
	}
	if s.call.Server != out.Server {
		return false
	}
	if names := ofKinds(name); len(names) > 0 {
		return !slices.ContainsFunc(names, isElsewhere)
	}
	isUnrelated := func(to destination) bool { return isElsewhere(to) && !m.refersTo(to, s) }
	return !slices.ContainsFunc(ofKinds(record), isUnrelated)
}

// isParty reports whether someone could see a source: they are on it, or on another record of its channel or thread.
func (m *Memory) isParty(s *source, key string) bool {
	isOnePlace := slices.ContainsFunc(s.scope, func(place destination) bool { return place.kind == name })
	return s.fields[key] || isOnePlace && slices.ContainsFunc(m.sources, func(other *source) bool {
		return other.result == s.result && other.fields[key]
	})
}

// refersTo reports whether a record names a source, as a ticket names its customer.
func (m *Memory) refersTo(to destination, s *source) bool {
	return slices.ContainsFunc(m.sources, func(other *source) bool {
		isNamed := func(place destination) bool { return other.fields[place.keys()[0]] }
		return other.hasInScope(to.keys()[0]) && slices.ContainsFunc(s.scope, isNamed)
	})
}
