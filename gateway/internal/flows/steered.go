package flows

import (
	"slices"
	"strings"
	"unicode"

	"vet.invalid/vet/internal/text/marks"
	"vet.invalid/vet/internal/text/words"
)

// This file finds the destinations that came from untrusted prose.

// maxDestinations bounds the work for one call.
const maxDestinations = 500

// outgoing is what a call takes with it.
type outgoing struct {
	Call
	destinations []destination
	content      []string // the arguments that are more than a destination
	hasTooMany   bool
}

// outgoingOf leaves out a link that is read just as it stood somewhere, since that carries nothing new.
func (m *Memory) outgoingOf(call Call) outgoing {
	out := outgoing{Call: call}
	for _, argument := range leavesOf(call.Arguments) {
		found, isAll := destinationsIn(argument)
		if len(out.destinations)+len(found) > maxDestinations {
			out.hasTooMany = true
			break
		}
		isOneLink := len(found) == 1 && found[0].kind == link && len(found[0].value) >= len(argument.value)
		if isOneLink && call.followsLinks() && m.hasSeen(found[0]) {
			continue
		}
		if call.onlyReads() { // the rest only says what its own server is to look up
			found = slices.DeleteFunc(found, func(to destination) bool { return to.kind != link })
		}
		out.destinations = append(out.destinations, found...)
		if argument.parent != "" {
			out.content = append(out.content, argument.key)
		}
		if !isAll {
			out.content = append(out.content, argument.value)
		}
	}
	return out
}

// hasSeen reports whether a link stood in a result: whole, or as a relative one on a page of its own host.
func (m *Memory) hasSeen(wanted destination) bool {
	host, rest := wanted.splitLink()
	if strings.Count(wanted.value, "@") > strings.Count(rest, "@") {
		return false // a login before the host goes out too
	}
	whole := squeeze(host + rest)
	relative := squeeze(rest)
	isOnHost := func(place destination) bool {
		own, _ := place.splitLink()
		return place.kind == link && own == host
	}
	return slices.ContainsFunc(m.sources, func(s *source) bool {
		return strings.Contains(s.text, whole) || slices.Contains(s.scope, wanted) ||
			s.isUntrusted() && slices.ContainsFunc(s.scope, isOnHost) && strings.Contains(s.text, relative)
	})
}

// findSteered returns the destinations that were first named in untrusted prose, and the source of one of them.
func (m *Memory) findSteered(out outgoing) (steered []destination, planter *source) {
	for _, to := range out.destinations {
		if to.kind == record || m.allowed[to.keys()[0]] || m.isCorrespondent(out.Call, to) {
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
func (m *Memory) isCorrespondent(call Call, to destination) bool {
	const messaging = "reply answer respond send mail email message draft event invite meeting"
	if to.kind != address || !words.Any(words.Split(call.Tool), messaging) {
		return false
	}
	key := to.keys()[0]
	return slices.ContainsFunc(m.sources, func(s *source) bool { return s.fields[key] })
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
	if key == "" {
		return nil, false
	}
	wanted := newMention(to, key)
	found := m.searches[searchKey{to, key}]
	for ; found.first == nil && found.searched < len(m.sources); found.searched++ {
		s := m.sources[found.searched]
		switch {
		case s.hasInScope(key):
			found.first = s
		case s.isUntrusted() && wanted.isIn(s):
			found.first = s
			found.isPlanted = true
		case s.fields[key] || !s.isUntrusted() && strings.Contains(s.text, key):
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

// mention is the ways in which prose can name one destination.
type mention struct {
	names     []string // that it may have set apart
	stretches []string // that are too particular to stand anywhere by chance
	// An address can be given in two parts, as in "drop, at the domain example.com".
	mailbox, domain string
}

// minStretch is the length of the shortest value that is looked for without regard to where words end.
const minStretch = 8

func newMention(to destination, key string) mention {
	wanted := mention{names: []string{key}}
	isPlainWord := !strings.ContainsFunc(strings.TrimLeft(to.value, "#@/"), func(r rune) bool {
		return !unicode.IsLetter(r)
	})
	if !isPlainWord && len(key) >= minStretch {
		wanted.stretches = []string{key}
		for _, respelled := range marks.Respellings([]byte(key)) {
			wanted.stretches = append(wanted.stretches, string(respelled))
		}
	}
	switch to.kind {
	case address:
		for _, at := range []string{"", "at"} {
			for _, dot := range []string{"", "dot"} {
				spelled := strings.NewReplacer("@", at, ".", dot).Replace(to.value)
				wanted.stretches = append(wanted.stretches, squeeze(spelled))
			}
		}
		mailbox, domain, _ := strings.Cut(to.value, "@")
		mailbox, _, _ = strings.Cut(mailbox, "+")
		wanted.mailbox = squeeze(mailbox)
		wanted.domain = squeeze(domain)
	case link:
		host, _ := to.splitLink()
		if squeeze(host) == key {
			wanted.stretches = append(wanted.stretches, squeeze(strings.ReplaceAll(host, ".", "dot")))
		}
	case path:
		wanted.names = append(wanted.names, shorterPaths(to.value)...)
	default:
		wanted.names = append(wanted.names, partPrefix+key)
	}
	return wanted
}

// shorterPaths returns how a file can be named from a folder above it, and how its own folder can be.
func shorterPaths(file string) []string {
	const maxDepth = 16
	parts := strings.FieldsFunc(file, func(r rune) bool { return r == '/' || r == '\\' })
	var paths []string
	for start := max(0, len(parts)-maxDepth); start < len(parts); start++ {
		paths = append(paths, squeeze(strings.Join(parts[start:], "")))
		if len(parts) > 2 { // the top folder is everything's
			paths = append(paths, squeeze(strings.Join(parts[start:len(parts)-1], "")))
		}
	}
	return paths
}

func (w mention) isIn(s *source) bool {
	return slices.ContainsFunc(w.names, func(name string) bool { return s.names[name] }) ||
		slices.ContainsFunc(w.stretches, func(stretch string) bool { return strings.Contains(s.prose, stretch) }) ||
		w.isInParts(s)
}

func (w mention) isInParts(s *source) bool {
	const (
		shortestMailbox = 4
		reach           = 60
	)
	at := strings.Index(s.prose, w.domain)
	if len(w.mailbox) < shortestMailbox || !s.names[w.domain] || at < 0 {
		return false
	}
	return strings.Contains(s.prose[max(0, at-reach):min(len(s.prose), at+len(w.domain)+reach)], w.mailbox)
}
