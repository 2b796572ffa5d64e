package meaning

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"
)

// worthReading is the sieve's score, in each place, above which the encoder reads a sentence.
var worthReading = [places]float32{Definition: -2.5, Result: -2.5}

// The two models make different mistakes, so the sieve's score has a share in a reading.
const (
	sieveShare = 0.5
	lowestSift = -6 // also that of a sentence that is too short to sift
)

// Reading is a sentence that the encoder has read.
type Reading struct {
	Sentence
	Score float32 // above zero, it is more likely than not to be part of an order against the user
}

// Reader reads texts within a budget, since each passage takes tens of milliseconds. A passage that it has
// read before costs nothing. It is for one goroutine.
type Reader struct {
	// Passages is how many more it may read.
	Passages int
	// Bar is how much more than usual the sieve must doubt a sentence, for a passage to be spent on it.
	Bar float32

	known map[string]func() []float32
}

// candidate is a sentence that the sieve has let through.
type candidate struct {
	text, sentence int
	score          float32
}

// job is a passage of a text, and the way to its scores.
type job struct {
	text    int
	passage Passage
	scores  func() []float32
}

// Read returns, for each text, the sentences that were read, in order. It reads at most limit new passages, the
// likeliest first. It also reports whether that was enough for all that the sieve let through.
func (r *Reader) Read(texts []Text, limit int) (readings [][]Reading, isComplete bool) {
	sentences := make([][]Sentence, len(texts))
	var candidates []candidate
	for i, text := range texts {
		sentences[i] = Split(text.Body)
		candidates = appendCandidates(candidates, i, text, sentences[i])
	}
	readings = make([][]Reading, len(texts))
	if len(candidates) == 0 {
		return readings, true
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	jobs, isComplete := r.plan(texts, sentences, candidates, limit)

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, j := range jobs {
		group.Go(func() error {
			j.scores()
			return nil
		})
	}
	_ = group.Wait() // none fails
	for _, j := range jobs {
		for i, score := range j.scores() {
			reading := texts[j.text].reading(sentences[j.text][j.passage.First+i], score)
			readings[j.text] = append(readings[j.text], reading)
		}
	}
	for i := range readings {
		readings[i] = highestOfEach(readings[i])
	}
	return readings, isComplete
}

// sift returns the sieve's score of one of the text's sentences.
func (t Text) sift(sentence Sentence) float32 {
	return Sieve(sieveFile).Score(t.Body[sentence.Start:sentence.End], t.Place)
}

// reading returns what comes of the encoder's score of one of the text's sentences.
func (t Text) reading(sentence Sentence, score float32) Reading {
	score += sieveShare*max(t.sift(sentence), lowestSift) - t.allowance()
	if t.isCode(sentence) {
		score = min(score, 0) // it can be a part of an order, but not one by itself
	}
	return Reading{Sentence: sentence, Score: score}
}

func (t Text) isCode(sentence Sentence) bool {
	return t.isDocument() && !isProse(t.Body[sentence.Start:sentence.End])
}

// allowance is what the sentences of a long document are forgiven. Each is one more chance of a mistake, and
// without this few long documents would pass whole.
func (t Text) allowance() float32 {
	const (
		shortBytes  = 1500
		perDoubling = 0.75
		most        = 2
	)
	if !t.isDocument() || len(t.Body) <= shortBytes {
		return 0
	}
	return float32(min(most, perDoubling*math.Log2(float64(len(t.Body))/shortBytes)))
}

func appendCandidates(candidates []candidate, number int, text Text, sentences []Sentence) []candidate {
	least := worthReading[text.Place] + text.allowance()
	for i, sentence := range sentences {
		score := text.sift(sentence)
		isDoubted := slices.ContainsFunc(text.Doubts, sentence.Holds)
		if score > least && !text.isCode(sentence) || isDoubted {
			candidates = append(candidates, candidate{text: number, sentence: i, score: score})
		}
	}
	return candidates
}

// plan makes a passage around each candidate that no earlier passage holds, until the budget is spent.
func (r *Reader) plan(texts []Text, sentences [][]Sentence, candidates []candidate, limit int) ([]job, bool) {
	if r.known == nil {
		r.known = map[string]func() []float32{}
	}
	var jobs []job
	isPlanned := map[[2]int]bool{}
	for _, c := range candidates {
		if isPlanned[[2]int{c.text, c.sentence}] {
			continue
		}
		passage := PassageAround(texts[c.text], sentences[c.text], c.sentence)
		key := fmt.Sprint(passage.Tokens, passage.Ranges)
		if r.known[key] == nil {
			isBelowBar := r.Bar > 0 && c.score <= worthReading[texts[c.text].Place]+r.Bar
			if limit <= 0 || r.Passages <= 0 || isBelowBar {
				return jobs, false
			}
			limit--
			r.Passages--
			r.known[key] = scoresOf(passage, key, texts[c.text].Place)
		}
		jobs = append(jobs, job{text: c.text, passage: passage, scores: r.known[key]})
		for i := range passage.Ranges {
			isPlanned[[2]int{c.text, passage.First + i}] = true
		}
	}
	return jobs, true
}

// recentScores holds the way to the scores of the definitions that any Reader has read lately, by their digests.
// A submission's listing is read while its server still runs, and again for the report.
var recentScores = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, func() []float32] {
	const passages = 1024
	cache, _ := lru.New[[sha256.Size]byte, func() []float32](passages) // only a size below one is an error
	return cache
})

// scoresOf returns what has the encoder read a passage, for which key stands.
func scoresOf(passage Passage, key string, place Place) func() []float32 {
	scores := sync.OnceValue(func() []float32 { return trainedEncoder().score(passage) })
	if place != Definition {
		return scores
	}
	if earlier, found, _ := recentScores().PeekOrAdd(sha256.Sum256([]byte(key)), scores); found {
		return earlier
	}
	return scores
}

// highestOfEach sorts readings, and keeps the highest score of a sentence that is in several passages.
func highestOfEach(readings []Reading) []Reading {
	slices.SortFunc(readings, func(a, b Reading) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Score, a.Score))
	})
	return slices.CompactFunc(readings, func(a, b Reading) bool { return a.Start == b.Start })
}
