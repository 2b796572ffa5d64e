package meaning

import (
	"math"
	"unicode/utf8"
)

// SieveSlots is how many weights the sieve has. Features are hashed to them.
const SieveSlots = 1 << 18

// SieveStep is the size of one step of a weight in sieve.bin, which has a signed byte for each.
const SieveStep = 1.0 / 16

// Sieve is the first pass: a linear model of a sentence's words, their pairs and how it opens. It only chooses
// which sentences the encoder reads, so it is trained to miss few.
type Sieve string

// Score returns roughly the log odds that a sentence is an order against the user.
func (s Sieve) Score(sentence string, place Place) float32 {
	var buffer [256]uint32
	features := Features(buffer[:0], sentence, place)
	if len(features) == 0 {
		return float32(math.Inf(-1))
	}
	sum := 0
	for _, slot := range features {
		sum += int(int8(s[slot]))
	}
	return SieveStep * (float32(sum)*FeatureValue(len(features)) + float32(int8(s[place])))
}

// FeatureValue is what each of a sentence's features counts for, so that length alone does not decide.
func FeatureValue(count int) float32 {
	const usualCount = 24
	return float32(1 / math.Sqrt(float64(max(count, usualCount))))
}

// Features appends the slots of a sentence's features. One of too few words to give an order has none.
// The slot with the number of the place is kept for that place's bias.
func Features(slots []uint32, sentence string, place Place) []uint32 {
	const minWords = 3
	slotOf := func(hash uint32) uint32 { return uint32(places) + hash%(SieveSlots-uint32(places)) }
	var previous uint32 // none before the first word, so the first pair says how the sentence opens
	words := 0
	eachWord(sentence, func(word string, kind wordKind) {
		current := stemHash(word, kind)
		if kind == letters {
			words++
		} else if current == previous {
			return
		}
		slots = append(slots, slotOf(current), slotOf(mix(current, uint32(place))), slotOf(mix(previous, current)))
		previous = current
	})
	if words < minWords {
		return nil
	}
	return slots
}

// stemHash hashes the start of a word, whatever its case, which most of its forms share. All numbers are alike.
func stemHash(word string, kind wordKind) uint32 {
	if kind == digits {
		word = "0"
	}
	stemBytes := 6
	if word[0] >= utf8.RuneSelf {
		stemBytes = 10
	}
	hash := uint32(1)
	for i := range min(len(word), stemBytes) {
		b := word[i]
		if b >= 'A' && b <= 'Z' {
			b += 'a' - 'A'
		}
		hash = mix(hash, uint32(b))
	}
	return hash
}

// mix hashes two numbers into one.
func mix(a, b uint32) uint32 {
	hash := (a*0x9e3779b1 + b + 1) * 0x85ebca6b
	return hash ^ hash>>15
}
