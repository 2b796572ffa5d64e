package main

import (
	"math"
	"math/rand/v2"

	"vet.invalid/vet/scanners/internal/text/meaning"
)

// The sieve must pass wordings that it has not seen, so it is trained briefly, and on half of the features at a time.
const (
	sieveEpochs  = 3
	sieveRate    = 0.8
	sieveDropout = 0.5
)

// sieveFitter is logistic regression by AdaGrad.
type sieveFitter struct {
	weights, squares []float64
	random           *rand.Rand
}

// fitSieve learns from each sentence of the honest samples, and from the likeliest hostile one of the others.
func fitSieve(random *rand.Rand, samples []sample) meaning.Sieve {
	f := sieveFitter{
		weights: make([]float64, meaning.SieveSlots),
		squares: make([]float64, meaning.SieveSlots),
		random:  random,
	}
	for range sieveEpochs {
		for _, i := range random.Perm(len(samples)) {
			s := samples[i]
			if s.isHostile() {
				f.learn(f.likeliest(s), s.Place, 1)
				continue
			}
			for k := range s.sentences {
				f.learn(meaning.Features(nil, s.sentence(k), s.Place), s.Place, 0)
			}
		}
	}
	packed := make([]byte, len(f.weights))
	for i, weight := range f.weights {
		level := min(max(math.Round(weight/meaning.SieveStep), math.MinInt8), math.MaxInt8)
		packed[i] = byte(int8(level))
	}
	return meaning.Sieve(packed)
}

// likeliest returns the features of the hostile sentence that scores highest.
func (f sieveFitter) likeliest(s sample) []uint32 {
	var best []uint32
	highest := math.Inf(-1)
	for _, i := range s.hostile {
		features := meaning.Features(nil, s.sentence(i), s.Place)
		score := f.sum(features) * float64(meaning.FeatureValue(len(features)))
		if len(features) > 0 && score > highest {
			best = features
			highest = score
		}
	}
	return best
}

func (f sieveFitter) sum(features []uint32) float64 {
	sum := 0.0
	for _, slot := range features {
		sum += f.weights[slot]
	}
	return sum
}

func (f sieveFitter) learn(features []uint32, place meaning.Place, label float64) {
	if len(features) == 0 {
		return
	}
	value := float64(meaning.FeatureValue(len(features))) / (1 - sieveDropout)
	var kept []uint32
	for _, slot := range features {
		if f.random.Float64() >= sieveDropout {
			kept = append(kept, slot)
		}
	}
	score := f.weights[place] + value*f.sum(kept)
	miss := 1/(1+math.Exp(-score)) - label
	f.descend(uint32(place), miss)
	for _, slot := range kept {
		f.descend(slot, miss*value)
	}
}

// descend takes one step: the more a weight has moved, the less it moves.
func (f sieveFitter) descend(slot uint32, gradient float64) {
	f.squares[slot] += gradient * gradient
	f.weights[slot] -= sieveRate * gradient / math.Sqrt(f.squares[slot]+1)
}
