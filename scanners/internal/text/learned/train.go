package learned

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Example is a labelled text. A hostile one has at least one hostile sentence, and an honest one has none.
type Example struct {
	Sentences []Sentence
	Hostile   bool
	Plentiful bool // one of so many that each round takes only a sample
}

// Dropout is high because the hostile examples are few.
const (
	rounds         = 14
	averagedRounds = 7 // the last round alone depends too much on the order of its examples
	termRate       = 0.4
	detectorRate   = 0.025
	termDropout    = 0.4
	wordDropout    = 0.15
	hostileShare   = 0.15 // of the plentiful examples, in each round
	honestShare    = 0.15
	hardToTell     = 0.05 // an honest example with a higher probability is in the next round too
)

type trainer struct {
	model, squares *Model // squares sums each weight's squared gradients, as in AdaGrad
	random         *rand.Rand
}

// Train fits a model. The same examples in the same order give the same model.
func Train(examples []Example) *Model {
	t := trainer{new(Model), new(Model), rand.New(rand.NewPCG(1, 2))}
	t.start()
	described := make([][]features, len(examples))
	for i, e := range examples {
		for _, s := range e.Sentences {
			described[i] = append(described[i], describe(s))
		}
	}
	wasHard := make([]bool, len(examples))
	var sums []float32
	for round := range rounds {
		for _, i := range t.random.Perm(len(examples)) {
			switch e := examples[i]; {
			case len(e.Sentences) == 0:
			case e.Hostile && e.Plentiful && t.random.Float32() > hostileShare:
			case e.Hostile:
				t.learn(t.mostHostile(described[i]), 1)
			case !e.Plentiful || wasHard[i] || t.random.Float32() < honestShare:
				wasHard[i] = false
				for k := range described[i] {
					wasHard[i] = t.learn(&described[i][k], 0) > hardToTell || wasHard[i]
				}
			}
		}
		if round >= rounds-averagedRounds {
			sums = t.model.addedTo(sums)
		}
	}
	t.model.eachWeight(func(weight *float32, _ float32) { *weight, sums = sums[0]/averagedRounds, sums[1:] })
	return t.model
}

func (m *Model) addedTo(sums []float32) (added []float32) {
	m.eachWeight(func(weight *float32, _ float32) { added = append(added, *weight) })
	for i, sum := range sums {
		added[i] += sum
	}
	return added
}

func (t *trainer) start() {
	t.model.bias = -2
	for i := range t.model.phrases {
		d := &t.model.phrases[i]
		d.weight = float32(i%2*2-1) * 0.3
		for k := range d.meanings {
			for n := range dimensions {
				d.meanings[k][n] = float32(t.random.NormFloat64()) * 0.1
			}
		}
	}
}

func (t *trainer) mostHostile(sentences []features) *features {
	best, highest := 0, float32(math.Inf(-1))
	for i := 0; i < len(sentences) && len(sentences) > 1; i++ {
		if score := t.model.score(&sentences[i]); score > highest {
			best, highest = i, score
		}
	}
	return &sentences[best]
}

// blurred leaves out some of a sentence, so that the model cannot lean on any one word.
func (t *trainer) blurred(whole *features) *features {
	f := features{meanings: slices.Clone(whole.meanings), concepts: slices.Clone(whole.concepts)}
	for _, kept := range whole.terms {
		if t.random.Float32() >= termDropout {
			f.terms = append(f.terms, term{kept.slot, kept.value / (1 - termDropout)})
		}
	}
	for i := range f.concepts {
		if t.random.Float32() < wordDropout {
			f.meanings[i+1] = vector{}
		}
		if t.random.Float32() < 2*wordDropout {
			f.concepts[i] = nil
		}
	}
	return &f
}

// learn takes one step towards the label, and returns the probability that the model gave before it.
func (t *trainer) learn(whole *features, label float32) float32 {
	f, m := t.blurred(whole), t.model
	var strengths [detectors]float32
	var places [detectors]int
	score := m.bias + m.sumOfTerms(f.terms)
	for i := range m.phrases {
		if t.random.IntN(2) == 0 { // half of them rest, and the others count double
			strengths[i], places[i] = m.phrases[i].strongest(f)
			score += 2 * strengths[i] * m.phrases[i].weight
		}
	}
	probability := float32(1 / (1 + math.Exp(-float64(score))))
	miss := probability - label
	if miss*miss < 1e-5 {
		return probability
	}
	descend(&m.bias, &t.squares.bias, miss, termRate)
	for _, term := range f.terms {
		descend(&m.terms[term.slot], &t.squares.terms[term.slot], miss*term.value, termRate)
	}
	for i, strength := range strengths {
		if strength == 0 {
			continue
		}
		d, squares := &m.phrases[i], &t.squares.phrases[i]
		share := 2 * miss * d.weight
		descend(&d.weight, &squares.weight, 2*miss*strength, detectorRate)
		descend(&d.bias, &squares.bias, share, detectorRate)
		for _, slot := range f.concepts[places[i]] {
			descend(&d.concepts[slot], &squares.concepts[slot], share, detectorRate)
		}
		for k := range window {
			for n, value := range &f.meanings[places[i]+k] {
				descend(&d.meanings[k][n], &squares.meanings[k][n], share*value, detectorRate)
			}
		}
	}
	return probability
}

func descend(weight, squares *float32, gradient, rate float32) {
	*squares += gradient * gradient
	*weight -= rate * gradient / float32(math.Sqrt(float64(*squares)+0.05))
}
