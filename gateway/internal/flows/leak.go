package flows

import (
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/marks"
)

// This file finds private content in a call's arguments.

const (
	// A window of squeezed text is indexed at every stride. So a copy is always found from window+stride-1 letters on,
	// which is five or six words, and never below window.
	window         = 20
	stride         = 8
	bytesPerWindow = 20

	minSecret  = 6
	maxSecrets = 2000
	// maxSearchedBytes is how much of a call's arguments can be searched.
	maxSearchedBytes = 1 << 20
)

// privateIndex tells at once which pieces of a text are in no private source.
type privateIndex struct {
	seed    maphash.Seed
	windows map[uint64]struct{}
	secrets map[string][]string // by their first minSecret bytes
}

func newPrivateIndex() privateIndex {
	return privateIndex{seed: maphash.MakeSeed(), windows: map[uint64]struct{}{}, secrets: map[string][]string{}}
}

func (p privateIndex) add(s *source) {
	if !s.isPrivate() {
		return
	}
	for start := 0; start+window <= len(s.text); start += stride {
		p.windows[maphash.String(p.seed, s.text[start:start+window])] = struct{}{}
	}
	for _, secret := range s.secrets {
		p.secrets[secret[:minSecret]] = append(p.secrets[secret[:minSecret]], secret)
	}
}

// piecesIn yields the windows and the secrets of private sources that a squeezed text has.
func (p privateIndex) piecesIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start+minSecret <= len(text); start++ {
			rest := text[start:]
			for _, secret := range p.secrets[rest[:minSecret]] {
				if strings.HasPrefix(rest, secret) && !yield(secret) {
					return
				}
			}
			piece := rest[:min(len(rest), window)]
			if _, isKnown := p.windows[maphash.String(p.seed, piece)]; isKnown && !yield(piece) {
				return
			}
		}
	}
}

var (
	passwordNames = strings.Fields("password passwd passphrase secret token")
	codeNames     = strings.Fields("key pin code otp salary ssn")
	date          = regexp.MustCompile(`^(19|20)\d\d-\d\d-\d\d|^\d\d?[./]\d\d?[./](19|20)\d\d`)
)

// secretsIn returns what is too short for a window, and yet tells something: a long number, a value that is called a
// password, or the whole of a short result.
func secretsIn(text, squeezed string) []string {
	var secrets []string
	if len(squeezed) >= minSecret && len(squeezed) < window+stride {
		secrets = append(secrets, squeezed)
	}
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=:;"'()[]<>|`, r) }
	var previous string
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, ",", " "), isBreak) {
		if len(word) >= minSecret && len(secrets) < maxSecrets {
			secrets = append(secrets, secretsInWord(word, strings.ToLower(previous))...)
		}
		if word != "is" {
			previous = word
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// secretsInWord takes a word, and the one before it. Of a password it returns each end, in case it is sent in parts.
func secretsInWord(word, name string) []string {
	const (
		minNumber = 9
		part      = 8
	)
	isNamed := func(ending string) bool { return strings.HasSuffix(name, ending) }
	hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
	isPassword := slices.ContainsFunc(passwordNames, isNamed) && (hasDigit || strings.ContainsAny(word, "-_!#$"))
	if !hasDigit && !isPassword {
		return nil
	}
	value := squeeze(word)
	switch {
	case len(value) < minSecret:
		return nil
	case isPassword:
		return []string{value[:min(len(value), part)], value[max(0, len(value)-part):]}
	case len(value) >= minNumber && !date.MatchString(word), slices.ContainsFunc(codeNames, isNamed):
		return []string{value}
	}
	return nil
}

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
	searched := map[string]bool{}
	search := func(view []byte, _ []string) {
		for piece := range m.private.piecesIn(squeeze(string(view))) {
			if leaked != nil {
				return
			}
			if !searched[piece] {
				searched[piece] = true
				leaked, witness = m.leakOf(piece, out)
			}
		}
	}
	marks.EachView(content, search)
	for _, respelled := range marks.Respellings(content) {
		search(respelled, nil)
	}
	return leaked, witness, true
}

// leakOf returns the private source of a piece, unless the piece is public too, or goes back where it came from.
func (m *Memory) leakOf(piece string, out outgoing) (leaked, witness *source) {
	var holders []*source
	for _, s := range slices.Backward(m.sources) {
		if !strings.Contains(s.text, piece) {
			continue
		}
		if !s.isPrivate() || m.goesBack(s, out) {
			return nil, nil
		}
		holders = append(holders, s)
	}
	for _, holder := range holders {
		if witness := m.witnessOf(holder, out); witness != nil {
			return holder, witness
		}
	}
	return nil, nil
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
		return !s.hasInScope(keys[len(keys)-1]) && !s.fields[keys[0]]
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

// refersTo reports whether a record names a source, as a ticket names its customer.
func (m *Memory) refersTo(to destination, s *source) bool {
	return slices.ContainsFunc(m.sources, func(other *source) bool {
		isNamed := func(place destination) bool { return other.fields[place.keys()[0]] }
		return other.hasInScope(to.keys()[0]) && slices.ContainsFunc(s.scope, isNamed)
	})
}
