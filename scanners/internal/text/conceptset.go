package text

import "math/bits"

// conceptSet has one bit for each concept. It is a struct, because the compiler keeps no array in registers.
type conceptSet struct{ low, middle, high uint64 }

func setOf(concepts ...concept) conceptSet {
	var set conceptSet
	for _, c := range concepts {
		// Just one of these sets a bit: in the others the count is, or wraps round to, 64 or more.
		set.low |= 1 << c
		set.middle |= 1 << (c - 64)
		set.high |= 1 << (c - 128)
	}
	return set
}

func (s conceptSet) with(o conceptSet) conceptSet {
	return conceptSet{s.low | o.low, s.middle | o.middle, s.high | o.high}
}

func (s conceptSet) except(o conceptSet) conceptSet {
	return conceptSet{s.low &^ o.low, s.middle &^ o.middle, s.high &^ o.high}
}

func (s conceptSet) intersection(o conceptSet) conceptSet {
	return conceptSet{s.low & o.low, s.middle & o.middle, s.high & o.high}
}

func (s conceptSet) isEmpty() bool { return s == conceptSet{} }

func (s conceptSet) hasAny(o conceptSet) bool {
	return (s.low&o.low)|(s.middle&o.middle)|(s.high&o.high) != 0
}

func (s conceptSet) has(c concept) bool { return s.hasAny(setOf(c)) }

// all yields the concepts of the set in order.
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
