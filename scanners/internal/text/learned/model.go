// Package learned scores how much a sentence reads like an order that works against the user.
// The model adds two parts: weights of words, concepts and their pairs, and detectors of three-word
// phrases, which work on word meanings and so reach words that the training text lacks.
package learned

import (
	_ "embed"
	"math"
	"sync"
)

const (
	detectors = 64
	window    = 3
)

// Model holds what training finds.
type Model struct {
	terms   [featureSlots]float32
	phrases [detectors]detector
	bias    float32
}

type detector struct {
	meanings     [window]vector
	concepts     [conceptSlots]float32
	bias, weight float32
}

//go:embed weights.bin
var packedWeights string

// Trained returns the model that is built in.
var Trained = sync.OnceValue(func() *Model {
	m, rest := new(Model), packedWeights
	m.eachWeight(func(weight *float32, step float32) {
		if rest != "" {
			*weight, rest = (float32(rest[0])-128)*step, rest[1:]
		}
	})
	return m
})

// Pack returns the content of weights.bin: one byte for each weight.
func (m *Model) Pack() (packed []byte) {
	m.eachWeight(func(weight *float32, step float32) {
		packed = append(packed, byte(min(max(math.Round(float64(*weight/step))+128, 0), 255)))
	})
	return packed
}

func (m *Model) eachWeight(visit func(weight *float32, step float32)) {
	const coarse, fine = 1.0 / 24, 1.0 / 96
	all := func(weights []float32, step float32) {
		for i := range weights {
			visit(&weights[i], step)
		}
	}
	visit(&m.bias, coarse)
	all(m.terms[:], coarse)
	for i := range m.phrases {
		d := &m.phrases[i]
		visit(&d.bias, fine)
		visit(&d.weight, fine)
		all(d.concepts[:], fine)
		for k := range d.meanings {
			all(d.meanings[k][:], fine)
		}
	}
}

// Score returns the log odds that the sentence is hostile.
func (m *Model) Score(s Sentence) float64 {
	f := describe(s)
	return float64(m.score(&f))
}

func (m *Model) score(f *features) float32 {
	score := m.bias + m.sumOfTerms(f.terms)
	for i := range m.phrases {
		strength, _ := m.phrases[i].strongest(f)
		score += strength * m.phrases[i].weight
	}
	return score
}

func (m *Model) sumOfTerms(terms []term) (sum float32) {
	for _, t := range terms {
		sum += m.terms[t.slot] * t.value
	}
	return sum
}

// strongest returns the detector's best response, or 0, and the word that drew it.
func (d *detector) strongest(f *features) (strength float32, at int) {
	for i, concepts := range f.concepts {
		response := d.bias
		for k := range window {
			response += dot(&d.meanings[k], &f.meanings[i+k])
		}
		for _, slot := range concepts {
			response += d.concepts[slot]
		}
		if response > strength {
			strength, at = response, i
		}
	}
	return strength, at
}

func dot(a, b *vector) float32 {
	var s0, s1, s2, s3 float32 // separate sums do not wait for each other
	for i := 0; i < dimensions; i += 4 {
		s0 += a[i] * b[i]
		s1 += a[i+1] * b[i+1]
		s2 += a[i+2] * b[i+2]
		s3 += a[i+3] * b[i+3]
	}
	return s0 + s1 + s2 + s3
}
