package text

import "math/bits"

// positions has one bit for each word of a sentence, so a pattern is matched with shifts and masks.
type positions uint64

const maxWords = 64

// sentence is a stretch of text reduced to where each concept stands in it.
type sentence struct {
	where      [maxConcepts]positions
	present    conceptSet
	words      [maxWords]extent
	length     int
	start, end int
}

// extent is a range of bytes.
type extent struct{ start, end int }

func (s *sentence) reset(start int) {
	for c := range s.present.all {
		s.where[c] = 0
	}
	s.present, s.length, s.start = conceptSet{}, 0, start
}

func (s *sentence) add(means conceptSet, start, end int) {
	if means.has(skipped) {
		s.present = s.present.with(means)
		return
	}
	for c := range means.all {
		s.where[c] |= 1 << s.length
	}
	s.present, s.words[s.length] = s.present.with(means), extent{start, end}
	s.length++
}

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
	for c := range concepts.within(s.present).all {
		if s.where[c] &^= at; s.where[c] == 0 {
			gone := setOf(c)
			s.present = s.present.within(conceptSet{^gone.low, ^gone.middle, ^gone.high})
		}
	}
}

func (s *sentence) anyOf(concepts conceptSet) (at positions) {
	for c := range concepts.within(s.present).all {
		at |= s.where[c]
	}
	return at
}

// after returns the words that follow p with at most gap words between, none of them a barrier.
func (p positions) after(gap int, barriers positions) (reached positions) {
	for ; gap >= 0 && p != 0; gap-- {
		p <<= 1
		reached |= p
		p &^= barriers
	}
	return reached
}

func (p positions) before(gap int, barriers positions) positions {
	return p.mirrored().after(gap, barriers.mirrored()).mirrored()
}

func (p positions) mirrored() positions { return positions(bits.Reverse64(uint64(p))) }

func (p positions) first() positions { return p & -p }

func (s *sentence) extentOf(p positions) extent {
	return extent{s.words[bits.TrailingZeros64(uint64(p))].start, s.words[bits.Len64(uint64(p))-1].end}
}
