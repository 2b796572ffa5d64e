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
	maxWords     = 128
)

// features is a sentence as the model reads it.
type features struct {
	terms      []term
	embeddings []vector   // of each word, with a blank at either end
	concepts   [][]uint32 // the slots of each word's concepts
}

// term is a hashed feature, such as a stem or a pair of concepts, and its value.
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

func featuresOf(s Sentence) features {
	f := features{embeddings: make([]vector, 1, 16)}
	var stems, stemPairs []uint32
	previousStem := ""
	phrases := s.Phrases // those that do not end before the current word
	eachWord(s.Text, func(word string, at int) {
		if len(f.concepts) == maxWords {
			return
		}
		wordStem := stem(word)
		stems = append(stems, hash("stem", wordStem))
		stemPairs = append(stemPairs, hash("pair", previousStem, wordStem))
		previousStem = wordStem

		for len(phrases) > 0 && phrases[0].End <= at {
			phrases = phrases[1:]
		}
		var slots []uint32
		if len(phrases) > 0 && phrases[0].Start <= at {
			slots = phrases[0].slots()
		}
		f.concepts = append(f.concepts, slots)
		f.embeddings = append(f.embeddings, embeddingOf(word))
	})
	f.embeddings = append(f.embeddings, vector{})

	// Concepts weigh less, since the patterns already act on them.
	f.addTerms(stems, 8, 1)
	f.addTerms(stemPairs, 8, 1)
	f.addTerms(conceptsAndMarks(s), 8, 0.5)
	f.addTerms(conceptPairs(s.Phrases), 30, 0.7)
	return f
}

func (p Phrase) slots() []uint32 {
	var slots []uint32
	for _, concept := range p.Concepts {
		slots = append(slots, hash(concept)%conceptSlots)
	}
	return slots
}

func conceptsAndMarks(s Sentence) []uint32 {
	var hashes []uint32
	for _, phrase := range s.Phrases {
		for _, concept := range phrase.Concepts {
			hashes = append(hashes, hash("concept", concept))
		}
	}
	for _, mark := range s.Marks {
		hashes = append(hashes, hash("mark", mark))
	}
	return hashes
}

// conceptPairs hashes each concept with each of those in the next few phrases.
func conceptPairs(phrases []Phrase) []uint32 {
	const reach = 6
	var hashes []uint32
	for i, phrase := range phrases {
		following := phrases[i+1 : min(len(phrases), i+reach)]
		for _, concept := range phrase.Concepts {
			for _, later := range following {
				for _, other := range later.Concepts {
					hashes = append(hashes, hash("concepts", concept, other))
				}
			}
		}
	}
	return hashes
}

// addTerms gives a group of terms the same total weight however long the sentence, unless it has fewer than usual.
func (f *features) addTerms(hashes []uint32, usual int, weight float32) {
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	value := weight / float32(math.Sqrt(float64(max(len(hashes), usual))))
	for _, h := range hashes {
		f.terms = append(f.terms, term{slot: h % featureSlots, value: value})
	}
}
