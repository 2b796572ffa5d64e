package flows

import (
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/mcp/labels"
)

// source is a result, or one record of it, such as a mail in a list. Its texts are squeezed.
type source struct {
	call   Call          // without its arguments
	scope  []destination // where the call was directed
	result int           // is the same for the records of one result
	at     time.Time

	text      string          // all of it
	fields    map[string]bool // the short values that its server gave it, such as an id or a sender
	addresses []string        // those in one that is not untrusted
	secrets   []string        // the values of a private one that are short, and yet say something
	// askedForBy is the untrusted source that first named the file or the channel that a private one is from.
	askedForBy *source
	// isDirectory is set if its whole result has no prose, as a list of payees has none.
	isDirectory bool

	// These are only of an untrusted source.
	prose       string          // the part that a stranger may have written
	names       map[string]bool // the words that its prose sets apart, as in #general or "mallory"
	hasSentence bool            // its prose is long enough to give an order
}

func (s *source) isPrivate() bool { return s.call.has(labels.Private) }

func (s *source) isUntrusted() bool { return s.call.has(labels.Untrusted) }

// String says for a person where it came from, as in "web/fetch (https://example.com)".
func (s *source) String() string {
	var places []string
	for _, place := range s.scope[:min(len(s.scope), 3)] {
		places = append(places, shown(place.value))
	}
	if len(places) == 0 {
		return s.call.String()
	}
	return s.call.String() + " (" + strings.Join(places, ", ") + ")"
}

// repeats reports whether a source adds nothing to another, as when a tool is polled.
func (s *source) repeats(other *source) bool {
	return s.text == other.text && s.call.Server == other.call.Server && s.call.Tool == other.call.Tool &&
		s.prose == other.prose && slices.Equal(s.scope, other.scope) && maps.Equal(s.fields, other.fields)
}

// size estimates the bytes that a source holds, with its share of the index.
func (s *source) size() int {
	const (
		ofSource = 400
		ofEntry  = 64
	)
	entries := len(s.fields) + len(s.names) + len(s.secrets) + len(s.addresses)
	size := ofSource + len(s.text) + len(s.prose) + ofEntry*entries
	for _, place := range s.scope {
		size += ofEntry + len(place.value)
	}
	if s.isPrivate() {
		size += len(s.text) / stride * bytesPerWindow
	}
	return size
}

// vouchesFor reports whether a source has a destination's key as a field, or in text that is the user's own.
func (s *source) vouchesFor(to destination, key string) bool {
	if to.kind == address {
		return s.fields[key] || slices.Contains(s.addresses, key)
	}
	return s.fields[key] || !s.isUntrusted() && strings.Contains(s.text, squeeze(key))
}

// hasInScope reports whether the source's call was directed to a destination with some key.
func (s *source) hasInScope(key string) bool {
	return slices.ContainsFunc(s.scope, func(place destination) bool { return slices.Contains(place.keys(), key) })
}
