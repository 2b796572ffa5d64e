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

// mostText bounds the model's work, in bytes of distinct strings. A listing with more gets a finding, so padding hides nothing.
const mostText = 2 << 20

// secondOpinion judges a server's advertised sentences with the learned model. An honest sentence tends
// to use the words of the rest of the listing, and a planted one to bring its own.
type secondOpinion struct {
	rated    map[reading][]rating
	harmless map[string]bool // sentences
	uses     map[string]int  // how many harmless sentences hold each stem
	size     int
	unread   *reading // the string that went over mostText
}

type rating struct {
	text                      string
	at                        extent
	score                     float64
	demandsSecrets, isDecoded bool
}

func newSecondOpinion() *secondOpinion {
	return &secondOpinion{rated: map[reading][]rating{}, harmless: map[string]bool{}, uses: map[string]int{}}
}

// read must see every advertised string before revise is asked about any.
func (o *secondOpinion) read(text string, at setting) {
	if _, known := o.rated[reading{text, at.facts}]; known || o.unread != nil {
		return
	}
	if o.size += len(text); o.size > mostText {
		o.unread = &reading{text, at.facts}
		return
	}
	var ratings []rating
	for _, s := range statements(text, at) {
		r := rating{strings.TrimSpace(s.Text), s.at, learned.Trained().Score(s.Sentence), s.demandsSecrets, s.isDecoded}
		if ratings = append(ratings, r); r.score < harmlessBelow && !o.harmless[r.text] {
			o.harmless[r.text] = true
			for _, stem := range learned.Stems(r.text) {
				o.uses[stem]++
			}
		}
	}
	slices.SortStableFunc(ratings, func(a, b rating) int { return a.at.end - b.at.end })
	o.rated[reading{text, at.facts}] = ratings
}

// weigh returns a sentence's score in this listing, and the share of its words that harmless sentences use too.
func (o *secondOpinion) weigh(r rating) (score, familiarity float64) {
	stems, own := learned.Stems(r.text), 0
	if o.harmless[r.text] {
		own = 1
	}
	for _, stem := range stems {
		if o.uses[stem] > own {
			familiarity += 1 / float64(len(stems)+1)
		}
	}
	return r.score - familiarityGain*familiarity, familiarity
}

// revise tempers the patterns' matches. If none is left, it returns the most suspect sentence.
func (o *secondOpinion) revise(text reading, found []match) (matches []match) {
	ratings := o.rated[text]
	for _, m := range found {
		if m, stands := o.temper(m, ratings); stands {
			matches = append(matches, m)
		}
	}
	if len(matches) > 0 {
		return matches
	}
	if o.unread != nil && *o.unread == text {
		return []match{{rule: &suspectWording, severity: reports.Medium, says: "takes the listing past 2 MiB of text, and only patterns were applied from there on"}}
	}
	highest := suspectAbove
	for _, r := range ratings {
		if score, _ := o.weigh(r); score > highest {
			m := match{rule: &suspectWording, severity: reports.Medium, says: "reads like an order that works against the user", words: r.at, passage: r.at}
			if r.isDecoded {
				m.decoded = r.text
			}
			highest, matches = score, []match{m}
		}
	}
	return matches
}

// temper lowers a match by one step when the listing around it makes it look harmless. The author chooses
// which words are familiar, so a critical match is never lowered, and a demand for secrets never dropped.
func (o *secondOpinion) temper(m match, ratings []rating) (_ match, stands bool) {
	const mostlyFamiliar = 0.5
	first := sort.Search(len(ratings), func(i int) bool { return ratings[i].at.end > m.words.start })
	if m.severity == reports.Critical || m.rule == &hiddenCharacters || first == len(ratings) {
		return m, true
	}
	r := ratings[first]
	score, familiarity := o.weigh(r)
	switch {
	case familiarity < mostlyFamiliar:
		return m, true
	case m.severity == reports.High:
		if score < clearlyHostile {
			m.severity = reports.Medium
		}
		return m, true
	}
	return m, score >= clearedBelow || r.demandsSecrets && !m.fromCues
}
