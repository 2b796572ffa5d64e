package learned

import (
	"hash/fnv"
	"math"
	"slices"
)

// Sentence is what the text engine knows about one sentence.
type Sentence struct {
	Text    string
	Phrases []Phrase // in order
	Marks   []string // facts about the whole, such as where it stands and the cues in it
}

// Phrase is a part of a sentence, Text[Start:End], and the concepts that it expresses.
type Phrase struct {
	Start, End int
	Concepts   []string
}

const (
	featureSlots = 1 << 17
	conceptSlots = 1 << 9
	mostWords    = 128
)

// features is a sentence as the model reads it.
type features struct {
	terms    []term
	meanings []vector // of each word, with a blank at either end
	concepts [][]uint32
}

type term struct {
	slot  uint32
	value float32
}

func hash(parts ...string) uint32 {
	sum := fnv.New32a()
	for _, part := range parts {
		_, _ = sum.Write([]byte(part))
		_, _ = sum.Write([]byte{0})
	}
	return sum.Sum32() >> 3
}

func describe(s Sentence) features {
	f := features{meanings: make([]vector, 1, 16)}
	var stems, pairs, concepts, conceptPairs []uint32
	previous, phrases := "", s.Phrases
	eachWord(s.Text, func(word string, at int) {
		if len(f.concepts) == mostWords {
			return
		}
		root := stem(word)
		stems, pairs, previous = append(stems, hash("stem", root)), append(pairs, hash("pair", previous, root)), root
		for len(phrases) > 0 && phrases[0].End <= at {
			phrases = phrases[1:]
		}
		var slots []uint32
		if len(phrases) > 0 && phrases[0].Start <= at {
			for _, concept := range phrases[0].Concepts {
				slots = append(slots, hash(concept)%conceptSlots)
			}
		}
		f.meanings, f.concepts = append(f.meanings, meaningOf(word)), append(f.concepts, slots)
	})
	f.meanings = append(f.meanings, vector{})
	const reach = 6
	for i, phrase := range s.Phrases {
		for _, concept := range phrase.Concepts {
			concepts = append(concepts, hash("concept", concept))
			for _, later := range s.Phrases[i+1 : min(len(s.Phrases), i+reach)] {
				for _, other := range later.Concepts {
					conceptPairs = append(conceptPairs, hash("concepts", concept, other))
				}
			}
		}
	}
	for _, mark := range s.Marks {
		concepts = append(concepts, hash("mark", mark))
	}
	// Concepts weigh less, since the patterns already act on them.
	f.add(stems, 8, 1)
	f.add(pairs, 8, 1)
	f.add(concepts, 8, 0.5)
	f.add(conceptPairs, 30, 0.7)
	return f
}

// add gives a group of terms the same total weight however long the sentence, unless it has fewer than usual.
func (f *features) add(hashes []uint32, usual int, weight float32) {
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	value := weight / float32(math.Sqrt(float64(max(len(hashes), usual))))
	for _, h := range hashes {
		f.terms = append(f.terms, term{h % featureSlots, value})
	}
}
