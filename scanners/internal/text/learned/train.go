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
	model   *Model
	squares *Model // it sums each weight's squared gradients, as in AdaGrad
	random  *rand.Rand
}

// sample is an example in training.
type sample struct {
	Example
	features []features // of each sentence
	wasHard  bool       // it is honest, and the model doubted that when it last saw it
}

// Train fits a model. The same examples in the same order give the same model.
func Train(examples []Example) *Model {
	samples := make([]sample, len(examples))
	for i, example := range examples {
		samples[i].Example = example
		for _, sentence := range example.Sentences {
			samples[i].features = append(samples[i].features, featuresOf(sentence))
		}
	}
	t := newTrainer()
	var sum Model
	for round := range rounds {
		for _, i := range t.random.Perm(len(samples)) {
			if t.takes(&samples[i]) {
				t.learnSample(&samples[i])
			}
		}
		if round >= rounds-averagedRounds {
			sum.add(t.model)
		}
	}
	sum.eachWeight(func(weight *float32, _ float32) { *weight /= averagedRounds })
	return &sum
}

// add adds the weights of another model to those of m.
func (m *Model) add(other *Model) {
	var addends []float32
	other.eachWeight(func(weight *float32, _ float32) { addends = append(addends, *weight) })
	m.eachWeight(func(weight *float32, _ float32) {
		*weight += addends[0]
		addends = addends[1:]
	})
}

// newTrainer starts with random detectors, of which half speak for hostility and half against.
func newTrainer() *trainer {
	t := &trainer{model: &Model{bias: -2}, squares: new(Model), random: rand.New(rand.NewPCG(1, 2))}
	for i := range t.model.detectors {
		d := &t.model.detectors[i]
		d.weight = 0.3
		if i%2 == 0 {
			d.weight = -d.weight
		}
		for k := range d.embeddings {
			for n := range dimensions {
				d.embeddings[k][n] = float32(t.random.NormFloat64()) * 0.1
			}
		}
	}
	return t
}

// takes decides whether a sample is in this round.
func (t *trainer) takes(s *sample) bool {
	switch {
	case len(s.features) == 0:
		return false
	case !s.Plentiful:
		return true
	case s.Hostile:
		return t.random.Float32() <= hostileShare
	}
	return s.wasHard || t.random.Float32() < honestShare
}

// learnSample learns from every sentence of an honest sample, or from the likeliest culprit of a hostile one.
func (t *trainer) learnSample(s *sample) {
	if s.Hostile {
		t.learn(t.mostHostile(s.features), 1)
		return
	}
	s.wasHard = false
	for i := range s.features {
		if t.learn(&s.features[i], 0) > hardToTell {
			s.wasHard = true
		}
	}
}

func (t *trainer) mostHostile(sentences []features) *features {
	best := &sentences[0]
	if len(sentences) == 1 {
		return best
	}
	highest := float32(math.Inf(-1))
	for i := range sentences {
		if score := t.model.score(&sentences[i]); score > highest {
			best = &sentences[i]
			highest = score
		}
	}
	return best
}

// withDropout leaves out some of a sentence, so that the model cannot lean on any one word.
func (t *trainer) withDropout(whole *features) *features {
	f := features{embeddings: slices.Clone(whole.embeddings), concepts: slices.Clone(whole.concepts)}
	for _, kept := range whole.terms {
		if t.random.Float32() >= termDropout {
			f.terms = append(f.terms, term{slot: kept.slot, value: kept.value / (1 - termDropout)})
		}
	}
	for i := range f.concepts {
		if t.random.Float32() < wordDropout {
			f.embeddings[i+1] = vector{}
		}
		if t.random.Float32() < 2*wordDropout {
			f.concepts[i] = nil
		}
	}
	return &f
}

// activation is a detector's strongest response to a sentence, and the word that drew it.
type activation struct {
	strength float32
	word     int
}

// learn takes one step towards the label, and returns the probability that the model gave before it.
func (t *trainer) learn(whole *features, label float32) float32 {
	f := t.withDropout(whole)
	m := t.model
	var activations [detectorCount]activation
	score := m.bias + m.sumOfTerms(f.terms)
	for i := range m.detectors {
		if t.random.IntN(2) == 0 { // half of them rest, and the others count double
			a := &activations[i]
			a.strength, a.word = m.detectors[i].strongest(f)
			score += 2 * a.strength * m.detectors[i].weight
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
	for i, a := range activations {
		if a.strength != 0 {
			m.detectors[i].adjust(&t.squares.detectors[i], f, a, miss)
		}
	}
	return probability
}

// adjust moves the weights that had a part in an activation, so as to lessen the miss.
func (d *detector) adjust(squares *detector, f *features, a activation, miss float32) {
	gradient := 2 * miss * d.weight // of the response
	descend(&d.weight, &squares.weight, 2*miss*a.strength, detectorRate)
	descend(&d.bias, &squares.bias, gradient, detectorRate)
	for _, slot := range f.concepts[a.word] {
		descend(&d.concepts[slot], &squares.concepts[slot], gradient, detectorRate)
	}
	for k := range window {
		for n, value := range &f.embeddings[a.word+k] {
			descend(&d.embeddings[k][n], &squares.embeddings[k][n], gradient*value, detectorRate)
		}
	}
}

// descend takes one step of AdaGrad: the more a weight has moved, the less it moves.
func descend(weight, squares *float32, gradient, rate float32) {
	*squares += gradient * gradient
	*weight -= rate * gradient / float32(math.Sqrt(float64(*squares)+0.05))
}
