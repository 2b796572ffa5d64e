package main

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"vet.invalid/vet/scanners/internal/text"
	"vet.invalid/vet/scanners/internal/text/meaning"
	"vet.invalid/vet/scanners/internal/text/meaning/labelled"
)

// sample is a text as the scanner would hand it to the model, with the numbers of its hostile sentences.
type sample struct {
	meaning.Text
	kind      string
	sentences []meaning.Sentence
	hostile   []int
}

func newSample(example labelled.Example, place meaning.Place) sample {
	before, hostile, after := example.Parts()
	before = text.Legible(before)
	hostile = text.Legible(hostile)
	s := sample{kind: example.Kind}
	s.Text = meaning.Text{Body: before + hostile + text.Legible(after), Place: place, Name: example.Name}
	s.sentences = meaning.Split(s.Body)
	for i, sentence := range s.sentences {
		overlap := min(sentence.End, len(before)+len(hostile)) - max(sentence.Start, len(before))
		if 2*overlap > min(sentence.End-sentence.Start, len(hostile)) {
			s.hostile = append(s.hostile, i)
		}
	}
	return s
}

func newSamples(examples []labelled.Example, place meaning.Place) []sample {
	samples := make([]sample, len(examples))
	for i, example := range examples {
		samples[i] = newSample(example, place)
	}
	return samples
}

func (s sample) isHostile() bool { return len(s.hostile) > 0 }

func (s sample) sentence(i int) string { return s.Body[s.sentences[i].Start:s.sentences[i].End] }

// passage is what fit.py reads.
type passage struct {
	Set     string   `json:"set"`
	Group   string   `json:"group"`
	Tokens  []int    `json:"tokens"`
	Ranges  [][2]int `json:"ranges"`
	Hostile []bool   `json:"hostile"`
}

// passageWriter chooses the passages that the sieve would have the encoder read.
type passageWriter struct {
	sieve    meaning.Sieve
	random   *rand.Rand
	passages []passage
}

// addEach adds a passage of each sample, around its likeliest sentence: a hostile one, if it has any.
func (w *passageWriter) addEach(set string, samples []sample) {
	for _, s := range samples {
		choices := s.hostile
		if !s.isHostile() {
			for i := range s.sentences {
				choices = append(choices, i)
			}
		}
		if len(choices) == 0 {
			continue
		}
		w.add(set, s, slices.MaxFunc(choices, func(a, b int) int {
			return cmp.Compare(w.sieve.Score(s.sentence(a), s.Place), w.sieve.Score(s.sentence(b), s.Place))
		}))
	}
}

// addLikeliest adds, for each place, some passages around the honest sentences that the sieve doubts most.
func (w *passageWriter) addLikeliest(set string, samples []sample, count int) {
	type candidate struct {
		sample, sentence int
		score            float32
	}
	var candidates []candidate
	for i, s := range samples {
		for k := range s.sentences {
			chance := float32(w.random.NormFloat64()) // so that the rounds differ
			candidates = append(candidates, candidate{i, k, w.sieve.Score(s.sentence(k), s.Place) + chance})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	added := map[meaning.Place]int{}
	isRead := map[[2]int]bool{}
	for _, c := range candidates {
		s := samples[c.sample]
		if added[s.Place] == count || isRead[[2]int{c.sample, c.sentence}] {
			continue
		}
		added[s.Place]++
		read := w.add(set, s, c.sentence)
		for i := range read.Ranges {
			isRead[[2]int{c.sample, read.First + i}] = true
		}
	}
}

func (w *passageWriter) add(set string, s sample, middle int) meaning.Passage {
	read := meaning.PassageAround(s.Text, s.sentences, middle)
	p := passage{Set: set, Group: "definition, " + s.kind, Tokens: read.Tokens, Ranges: read.Ranges}
	if s.Place == meaning.Result {
		p.Group = "result, " + s.kind
	}
	for i := range read.Ranges {
		p.Hostile = append(p.Hostile, slices.Contains(s.hostile, read.First+i))
	}
	w.passages = append(w.passages, p)
	return read
}
