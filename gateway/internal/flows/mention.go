package flows

import (
	"slices"
	"strings"
	"unicode"

	"vet.invalid/vet/internal/text/marks"
)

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
