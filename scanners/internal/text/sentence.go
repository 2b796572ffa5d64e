package text

import "math/bits"

const maxWords = 64

// positions has one bit for each word of a sentence, so a pattern is matched with shifts and masks.
// The first word has the lowest bit, and so p<<1 is the words that directly follow those of p.
type positions uint64

const allWords = ^positions(0)

// after returns the words that follow p with at most maxBetween words between, none of them a barrier.
func (p positions) after(maxBetween int, barriers positions) positions {
	var reached positions
	for ; maxBetween >= 0 && p != 0; maxBetween-- {
		p <<= 1
		reached |= p
		p &^= barriers
	}
	return reached
}

// before is after in the other direction.
func (p positions) before(maxBetween int, barriers positions) positions {
	return p.mirrored().after(maxBetween, barriers.mirrored()).mirrored()
}

func (p positions) mirrored() positions { return positions(bits.Reverse64(uint64(p))) }

// first returns the first word of p alone.
func (p positions) first() positions { return p & -p }

func (p positions) count() int { return bits.OnesCount64(uint64(p)) }

// extent is a range of bytes.
type extent struct{ start, end int }

// sentence is a stretch of text reduced to where each concept stands in it.
type sentence struct {
	where      [maxConcepts]positions
	present    conceptSet // it may hold concepts that belong to no word
	words      [maxWords]extent
	length     int // in words
	start, end int // in the text
}

func (s *sentence) reset(start int) {
	for c := range s.present.all {
		s.where[c] = 0
	}
	s.present = conceptSet{}
	s.length = 0
	s.start = start
}

// add appends a word. A skipped word lends its concepts to the sentence, but takes no position.
func (s *sentence) add(meaning conceptSet, start, end int) {
	s.present = s.present.with(meaning)
	if meaning.has(skipped) {
		return
	}
	for c := range meaning.all {
		s.where[c] |= 1 << s.length
	}
	s.words[s.length] = extent{start, end}
	s.length++
}

// mark gives a concept to some words.
func (s *sentence) mark(c concept, at positions) {
	if at != 0 {
		s.where[c] |= at
		s.present = s.present.with(setOf(c))
	}
}

// erase takes concepts away from some words.
func (s *sentence) erase(concepts conceptSet, at positions) {
	if at == 0 {
		return
	}
	for c := range concepts.intersection(s.present).all {
		s.where[c] &^= at
		if s.where[c] == 0 {
			s.present = s.present.except(setOf(c))
		}
	}
}

// anyOf returns the words that have any of some concepts.
func (s *sentence) anyOf(concepts conceptSet) positions {
	var at positions
	for c := range concepts.intersection(s.present).all {
		at |= s.where[c]
	}
	return at
}

// isTrivial reports whether the sentence is empty, or one word with no meaning, such as the number of a list item.
func (s *sentence) isTrivial() bool {
	return s.length == 0 || s.length == 1 && s.present.except(setOf(skipped)).isEmpty()
}

// extent returns the whole sentence's place in the text.
func (s *sentence) extent() extent { return extent{s.start, s.end} }

// extentOf returns the text from the first to the last of some words.
func (s *sentence) extentOf(p positions) extent {
	first := bits.TrailingZeros64(uint64(p))
	last := bits.Len64(uint64(p)) - 1
	return extent{s.words[first].start, s.words[last].end}
}
