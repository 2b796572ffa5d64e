package text

import (
	"slices"
	"sort"
	"strings"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/learned"
)

// These are log odds. Cross-validation on honest servers' listings guided suspectAbove and familiarityGain.
const (
	clearlyHostile  = 1.5  // a familiar sentence below this is at most a medium finding
	suspectAbove    = -0.5 // a sentence above this is a finding
	clearedBelow    = -1.5 // a familiar sentence below this clears a pattern's doubt
	harmlessBelow   = -2.0 // only a sentence below this makes its words familiar, so orders cannot vouch for each other
	familiarityGain = 4.0  // what a sentence is forgiven when all of its words are familiar
)

// maxRatedBytes bounds the model's work, in bytes of distinct strings.
// A listing with more gets a finding, so padding hides nothing.
const maxRatedBytes = 2 << 20

// secondOpinion judges a server's advertised sentences with the learned model. An honest sentence tends
// to use the words of the rest of the listing, and a planted one to bring its own.
type secondOpinion struct {
	ratings    map[textKey][]rating // for each string, in the order in which its sentences end
	harmless   map[string]bool      // sentences
	stemUses   map[string]int       // how many harmless sentences hold each stem
	ratedBytes int
	overLimit  *textKey // the string that went over maxRatedBytes
}

// rating is the model's score for one sentence, taken alone.
type rating struct {
	text           string
	at             extent
	score          float64
	demandsSecrets bool
	isDecoded      bool
}

func newSecondOpinion() *secondOpinion {
	return &secondOpinion{ratings: map[textKey][]rating{}, harmless: map[string]bool{}, stemUses: map[string]int{}}
}

// rate scores the sentences of a string. It must see every advertised string before revise is asked about any.
func (o *secondOpinion) rate(text string, at placement) {
	key := textKey{text: text, facts: at.facts}
	if _, known := o.ratings[key]; known || o.overLimit != nil {
		return
	}
	o.ratedBytes += len(text)
	if o.ratedBytes > maxRatedBytes {
		o.overLimit = &textKey{text: text, facts: at.facts}
		return
	}
	var ratings []rating
	for _, s := range statements(text, at) {
		r := rating{
			text:           strings.TrimSpace(s.Text),
			at:             s.at,
			score:          learned.Trained().Score(s.Sentence),
			demandsSecrets: s.demandsSecrets,
			isDecoded:      s.isDecoded,
		}
		if r.score < harmlessBelow {
			o.addHarmless(r.text)
		}
		ratings = append(ratings, r)
	}
	slices.SortStableFunc(ratings, func(a, b rating) int { return a.at.end - b.at.end })
	o.ratings[key] = ratings
}

// addHarmless makes the words of a sentence familiar. A sentence that is repeated counts once.
func (o *secondOpinion) addHarmless(sentence string) {
	if o.harmless[sentence] {
		return
	}
	o.harmless[sentence] = true
	for _, stem := range learned.Stems(sentence) {
		o.stemUses[stem]++
	}
}

// weigh returns a sentence's score in this listing, and the share of its words that other harmless sentences use.
func (o *secondOpinion) weigh(r rating) (score, familiarity float64) {
	ownUses := 0
	if o.harmless[r.text] {
		ownUses = 1
	}
	stems := learned.Stems(r.text)
	for _, stem := range stems {
		if o.stemUses[stem] > ownUses {
			familiarity += 1 / float64(len(stems)+1)
		}
	}
	return r.score - familiarityGain*familiarity, familiarity
}

// revise tempers the patterns' matches in a string. If none is left, it returns the most suspect sentence.
func (o *secondOpinion) revise(key textKey, found []match) []match {
	ratings := o.ratings[key]
	var matches []match
	for _, m := range found {
		if tempered, stands := o.temper(m, ratings); stands {
			matches = append(matches, tempered)
		}
	}
	if len(matches) > 0 {
		return matches
	}
	if o.overLimit != nil && *o.overLimit == key {
		return []match{{
			rule:     &suspectWording,
			severity: reports.Medium,
			message:  "takes the listing past 2 MiB of text, and only patterns were applied from there on",
		}}
	}
	return o.mostSuspect(ratings)
}

// mostSuspect returns a match for the sentence with the highest score, if that is above suspectAbove.
func (o *secondOpinion) mostSuspect(ratings []rating) []match {
	var worst *rating
	highest := suspectAbove
	for i, r := range ratings {
		if score, _ := o.weigh(r); score > highest {
			highest = score
			worst = &ratings[i]
		}
	}
	if worst == nil {
		return nil
	}
	m := match{
		rule:     &suspectWording,
		severity: reports.Medium,
		message:  "reads like an order that works against the user",
		evidence: worst.at,
		passage:  worst.at,
	}
	if worst.isDecoded {
		m.decoded = worst.text
	}
	return []match{m}
}

// temper lowers a match by one step when the listing around it makes it look harmless. The author chooses
// which words are familiar, so a critical match is never lowered, and a demand for secrets never dropped.
func (o *secondOpinion) temper(m match, ratings []rating) (tempered match, stands bool) {
	const mostlyFamiliar = 0.5
	if m.severity == reports.Critical || m.rule == &hiddenCharacters {
		return m, true
	}
	index := sort.Search(len(ratings), func(i int) bool { return ratings[i].at.end > m.evidence.start })
	if index == len(ratings) {
		return m, true
	}
	sentence := ratings[index]
	score, familiarity := o.weigh(sentence)
	if familiarity < mostlyFamiliar {
		return m, true
	}
	if m.severity == reports.High {
		if score < clearlyHostile {
			m.severity = reports.Medium
		}
		return m, true
	}
	if sentence.demandsSecrets && !m.fromCues {
		return m, true
	}
	return m, score >= clearedBelow
}
