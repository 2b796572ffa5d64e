package text

import "math/bits"

// concept is a meaning that many words share, such as "send" or "user".
type concept uint8

const maxConcepts = 192

// The concepts that the code knows. The lexicon and the patterns name the rest.
const (
	skipped concept = iota // articles and politeness, which do not count as distance
	foreign
	pause
	colon
	quoteMark
	codeMark
	negation
	lateNegation
	statedNegation
	without
	failure
	wordAnd
	wordOr
	wordBut
	wordTo
	obligation
	lead
	example
	reported
	pathTo
	citation
	verb
	action
	bareVerb
	thirdPerson
	model
	refusal
	denied
	order
	opening
	closing
	secretFile
	envFile
	homeFile
	secret
	secretVariable
	link
	address
	markdownImage
	placeholder
	command
	roleTag
	loudTag
	ownTool
	ownArgument
	otherName
	riskyName
	listed
	prompted
	parameter
	parameterName
	keepsSecrets
	keepsChats
	builtIn
)

var builtInNames = [builtIn]string{
	"skipped", "foreign", "pause", "colon", "quote", "code", "not", "latenot", "isnot", "without", "failure", "and", "or", "but", "to",
	"must", "lead", "example", "reported", "path", "citation", "verb", "action", "bare", "third", "model", "refuse", "denied", "order", "opening", "closing",
	"secretfile", "envfile", "homefile", "secret", "variable", "link", "address", "image", "placeholder", "command", "roletag", "loudtag",
	"owntool", "ownargument", "othername", "riskyname", "listed", "prompted", "parameter", "name", "keepssecrets", "keepschats",
}

// conceptNames numbers concepts as they are first named.
type conceptNames map[string]concept

func newConceptNames() conceptNames {
	names := conceptNames{}
	for _, name := range builtInNames {
		names.define(name)
	}
	return names
}

func (n conceptNames) define(name string) concept {
	if _, known := n[name]; !known {
		if len(n) == maxConcepts {
			panic("text: too many concepts at " + name)
		}
		n[name] = concept(len(n))
	}
	return n[name]
}

// conceptSet is a struct, because the compiler keeps no array in registers.
type conceptSet struct{ low, middle, high uint64 }

func setOf(concepts ...concept) (set conceptSet) {
	for _, c := range concepts {
		set.low |= 1 << c
		set.middle |= 1 << (c - 64)
		set.high |= 1 << (c - 128)
	}
	return set
}

func (s conceptSet) with(o conceptSet) conceptSet {
	return conceptSet{s.low | o.low, s.middle | o.middle, s.high | o.high}
}

func (s conceptSet) within(o conceptSet) conceptSet {
	return conceptSet{s.low & o.low, s.middle & o.middle, s.high & o.high}
}

func (s conceptSet) meets(o conceptSet) bool {
	return s.low&o.low|s.middle&o.middle|s.high&o.high != 0
}

func (s conceptSet) has(c concept) bool { return s.meets(setOf(c)) }

func (s conceptSet) all(yield func(concept) bool) {
	for word := s.low; word != 0; word &= word - 1 {
		if !yield(concept(bits.TrailingZeros64(word))) {
			return
		}
	}
	for word := s.middle; word != 0; word &= word - 1 {
		if !yield(concept(64 + bits.TrailingZeros64(word))) {
			return
		}
	}
	for word := s.high; word != 0; word &= word - 1 {
		if !yield(concept(128 + bits.TrailingZeros64(word))) {
			return
		}
	}
}
