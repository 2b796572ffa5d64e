package flows

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/words"
)

// maxDestinations bounds the work for one call.
const maxDestinations = 500

// outgoing is what a call takes with it.
type outgoing struct {
	Call
	destinations []destination
	// embedded are the links in its text. A reader may load one unasked, as it does a picture.
	embedded []destination
	content  []string // its arguments
	// copied are the addresses that get a copy, and so are not being answered.
	copied     []destination
	hasTooMany bool
}

// outgoingOf leaves out a link that is read just as it stood somewhere, since that carries nothing new.
func (m *Memory) outgoingOf(call Call) outgoing {
	out := outgoing{Call: call}
	for _, argument := range leavesOf(call.Arguments) {
		found := destinationsIn(argument)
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
		if words.Last(words.Split(argument.key), "cc bcc") {
			out.copied = append(out.copied, found...)
		}
		if argument.parent != "" {
			out.content = append(out.content, argument.key)
		}
		out.content = append(out.content, m.withoutPublicLinks(argument.value))
		if len(found) == 0 && call.has(labels.Sends) && !call.onlyReads() {
			out.embedded = append(out.embedded, m.filledLinksIn(argument.value)...)
		}
	}
	return out
}

// withoutPublicLinks takes out of a text each link that was read with no credential.
func (m *Memory) withoutPublicLinks(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	public := map[destination]bool{}
	for _, s := range m.sources {
		for _, place := range s.scope {
			public[place] = public[place] || s.isUntrusted() && !s.isPrivate()
		}
	}
	return webLink.ReplaceAllStringFunc(text, func(found string) string {
		if public[destination{link, found}] {
			return ""
		}
		return found
	})
}

// filledLinksIn returns the first links in a text that have a query, and that stood nowhere as they are.
func (m *Memory) filledLinksIn(text string) []destination {
	const maxLinks = 20
	if !strings.Contains(text, "://") {
		return nil
	}
	var filled []destination
	for _, found := range matchesOf(webLink, link, text) {
		if len(filled) < maxLinks && strings.Contains(found.value, "=") && !m.hasSeen(found) {
			filled = append(filled, found)
		}
	}
	return filled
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
