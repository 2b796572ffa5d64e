package flows

import (
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file indexes what private sources hold.

const (
	// A window of squeezed text is indexed at every stride. So a copy is always found from window+stride-1 letters on,
	// which is five or six words, and never below window.
	window         = 20
	stride         = 8
	bytesPerWindow = 20

	minSecret  = 6
	minCode    = 4 // of a number that is called a code
	maxSecrets = 2000
	// maxSearchedBytes is how much of a call's arguments can be searched.
	maxSearchedBytes = 1 << 20
)

// privateIndex tells at once which pieces of a text are in no private source.
type privateIndex struct {
	seed    maphash.Seed
	windows map[uint64]struct{}
	secrets map[string][]string // by their first minCode bytes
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
		p.secrets[secret[:minCode]] = append(p.secrets[secret[:minCode]], secret)
	}
}

// piecesIn yields the windows and the secrets of private sources that a squeezed text has, each after its place.
func (p privateIndex) piecesIn(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start+minCode <= len(text); start++ {
			rest := text[start:]
			for _, secret := range p.secrets[rest[:minCode]] {
				if strings.HasPrefix(rest, secret) && !yield(start, secret) {
					return
				}
			}
			piece := rest[:min(len(rest), window)]
			if _, isKnown := p.windows[maphash.String(p.seed, piece)]; isKnown && !yield(start, piece) {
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
		if len(word) >= minCode && len(secrets) < maxSecrets {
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
	case len(value) >= minCode && slices.ContainsFunc(codeNames, isNamed):
		return []string{value}
	case len(value) < minSecret:
		return nil
	case isPassword:
		return []string{value[:min(len(value), part)], value[max(0, len(value)-part):]}
	case len(value) >= minNumber && !date.MatchString(word):
		return []string{value}
	}
	return nil
}
