// Package learned scores how much a sentence reads like an order that works against the user.
// The model adds two parts: weights of words, concepts and their pairs, and detectors of three-word
// phrases, which work on word embeddings and so reach words that the training text lacks.
package learned

import (
	_ "embed"
	"math"
	"sync"
)

const (
	detectorCount = 64
	window        = 3 // how many words a detector sees at once
)

// Model holds what training finds.
type Model struct {
	terms     [featureSlots]float32
	detectors [detectorCount]detector
	bias      float32
}

// detector responds to one kind of phrase. It is a convolution filter, of which the strongest response counts.
type detector struct {
	embeddings   [window]vector
	concepts     [conceptSlots]float32 // of the word in the middle
	bias, weight float32
}

// packedWeights has one byte for each weight, which counts steps from packedZero.
//
//go:embed weights.bin
var packedWeights string

const packedZero = 128

// Trained returns the model that is built in.
var Trained = sync.OnceValue(func() *Model {
	m := new(Model)
	rest := packedWeights
	m.eachWeight(func(weight *float32, step float32) {
		if rest != "" {
			*weight = (float32(rest[0]) - packedZero) * step
			rest = rest[1:]
		}
	})
	return m
})

// Pack returns the content of weights.bin: one byte for each weight.
func (m *Model) Pack() []byte {
	var packed []byte
	m.eachWeight(func(weight *float32, step float32) {
		level := math.Round(float64(*weight/step)) + packedZero
		packed = append(packed, byte(min(max(level, 0), 255)))
	})
	return packed
}

// eachWeight visits the weights in the order of weights.bin, each with the step to which it is rounded there.
func (m *Model) eachWeight(visit func(weight *float32, step float32)) {
	const (
		coarse = 1.0 / 24
		fine   = 1.0 / 96
	)
	visitAll := func(weights []float32, step float32) {
		for i := range weights {
			visit(&weights[i], step)
		}
	}
	visit(&m.bias, coarse)
	visitAll(m.terms[:], coarse)
	for i := range m.detectors {
		d := &m.detectors[i]
		visit(&d.bias, fine)
		visit(&d.weight, fine)
		visitAll(d.concepts[:], fine)
		for k := range d.embeddings {
			visitAll(d.embeddings[k][:], fine)
		}
	}
}

// Score returns the log odds that the sentence is hostile.
func (m *Model) Score(s Sentence) float64 {
	f := featuresOf(s)
	return float64(m.score(&f))
}

func (m *Model) score(f *features) float32 {
	score := m.bias + m.sumOfTerms(f.terms)
	for i := range m.detectors {
		strength, _ := m.detectors[i].strongest(f)
		score += strength * m.detectors[i].weight
	}
	return score
}

func (m *Model) sumOfTerms(terms []term) float32 {
	var sum float32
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
			response += dot(&d.embeddings[k], &f.embeddings[i+k])
		}
		for _, slot := range concepts {
			response += d.concepts[slot]
		}
		if response > strength {
			strength = response
			at = i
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
