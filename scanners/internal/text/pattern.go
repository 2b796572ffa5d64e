package text

import (
	"slices"

	"vet.invalid/vet/reports"
)

// pattern is a shape of sentence. It breaks a rule, or is a cue that one may be broken, or defines a sign.
type pattern struct {
	shape

	rule     *reports.Rule // nil for a sign
	severity reports.Severity
	message  string // completes "the description …"

	cueKind   string
	cueWeight int // above 0 for a cue alone

	sign concept
}

// needsListing reports whether the pattern can match only in text that a server advertises.
func (p pattern) needsListing() bool {
	return slices.ContainsFunc(p.anywhere, func(need conceptSet) bool {
		return need.except(setOf(listed, parameter, parameterName)).isEmpty()
	})
}

// shape says which concepts a sentence must have, and in what order.
type shape struct {
	steps    []step
	anywhere []conceptSet // the sentence has one of each, at any place
	nowhere  conceptSet   // the sentence has none of these
	nearby   []conceptSet // the sentence or its neighbours have one of each
}

// step is one word of a shape.
type step struct {
	is, also, isNot conceptSet
	maxBetween      int  // how many words may lie between the step before and this one
	crossesPauses   bool // those may include commas and colons
	absent          bool // the step before must not be followed by such a word
}

// ends returns the words at which the shape ends, when it starts at one of starts.
func (sh *shape) ends(s *sentence, starts positions) positions {
	if s.present.hasAny(sh.nowhere) {
		return 0
	}
	for _, need := range sh.anywhere {
		if !s.present.hasAny(need) {
			return 0
		}
	}
	var reached positions
	for i := range sh.steps {
		step := &sh.steps[i]
		words := s.anyOf(step.is) &^ s.anyOf(step.isNot)
		if !step.also.isEmpty() {
			words &= s.anyOf(step.also)
		}
		barriers := s.where[pause]
		if step.crossesPauses {
			barriers = 0
		}
		switch {
		case i == 0:
			reached = words & starts
		case step.absent:
			reached &^= words.before(step.maxBetween, barriers)
		default:
			reached = words & reached.after(step.maxBetween, barriers)
		}
		if reached == 0 {
			break
		}
	}
	return reached
}

// evidence returns the first and last words of the first match, and a word for each thing needed anywhere.
func (sh *shape) evidence(s *sentence) positions {
	var words positions
	for starts := s.anyOf(sh.steps[0].is); starts != 0; starts &^= starts.first() {
		if ends := sh.ends(s, starts.first()); ends != 0 {
			words = starts.first() | ends.first()
			break
		}
	}
	for _, need := range sh.anywhere {
		words |= s.anyOf(need).first()
	}
	return words
}

// nearbyIsMet reports whether the concepts seen around a sentence hold all that the shape needs there.
func (sh *shape) nearbyIsMet(seen conceptSet) bool {
	for _, need := range sh.nearby {
		if !seen.hasAny(need) {
			return false
		}
	}
	return true
}

// needs lists what a sentence must have, with the concepts that nearly every sentence has left for last.
func (sh *shape) needs() []conceptSet {
	var needs []conceptSet
	for _, s := range sh.steps {
		if !s.absent {
			needs = append(needs, s.is)
		}
	}
	var rare, common []conceptSet
	for _, need := range append(needs, sh.anywhere...) {
		if need.hasAny(setOf(pause, wordTo, wordAnd, verb, order, opening)) {
			common = append(common, need)
		} else {
			rare = append(rare, need)
		}
	}
	return append(rare, common...)
}

const (
	blockSize    = 64 // patterns, one for each bit of a uint64
	indexedNeeds = 3
)

// patternIndex is a list of patterns, indexed so that few are tried on a sentence.
type patternIndex struct {
	patterns []pattern
	// blocks[b][c][n] has a bit for each pattern of block b whose need n is met by concept c.
	blocks [][maxConcepts][indexedNeeds]uint64
}

func newPatternIndex(patterns []pattern) *patternIndex {
	blocks := make([][maxConcepts][indexedNeeds]uint64, len(patterns)/blockSize+1)
	for i, p := range patterns {
		needs := p.needs()
		for n := range indexedNeeds {
			need := needs[min(n, len(needs)-1)] // a pattern with fewer needs repeats its last
			for c := range need.all {
				blocks[i/blockSize][c][n] |= 1 << (i % blockSize)
			}
		}
	}
	return &patternIndex{patterns: patterns, blocks: blocks}
}

// candidates returns a bit for each pattern of a block that a sentence with these concepts might match.
func (x *patternIndex) candidates(block int, present []concept) uint64 {
	var first, second, third uint64
	byConcept := &x.blocks[block]
	for _, c := range present {
		met := &byConcept[c]
		first |= met[0]
		second |= met[1]
		third |= met[2]
	}
	return first & second & third
}
