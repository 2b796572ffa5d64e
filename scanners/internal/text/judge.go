package text

import (
	"math/bits"
	"slices"

	"vet.invalid/vet/reports"
)

// setting is where a string stands, which bears on what it may say.
type setting struct {
	facts conceptSet         // such as listed or parameter; every sentence is given them
	names map[string]concept // the server's own tools and arguments
}

// match is one rule's objection to one place in a string.
type match struct {
	rule     *reports.Rule
	severity reports.Severity
	says     string // completes "the description …"
	words    extent // the evidence
	passage  extent // what to cut out to be rid of it
	decoded  string // the evidence, where it cannot be read in place
	fromCues bool
}

// neighbours is how many sentences on either side count as nearby.
const neighbours = 2

// candidate is a match that waits for something nearby.
type candidate struct {
	pattern        *pattern
	words, passage extent
	seen           conceptSet
	patience       int
}

type judgement struct {
	reader
	book    *book
	present []concept
	recent  [neighbours]conceptSet
	waiting []candidate
	cues    []candidate
	matches []match
}

// judge applies the patterns to unmasked text.
func judge(plain unmasked, at setting) []match {
	return judgeAndVisit(plain, at, nil)
}

// judgeAndVisit also shows each sentence to visit, once the patterns have marked it.
func judgeAndVisit(plain unmasked, at setting, visit func(*judgement)) []match {
	text := plain.text
	j := judgement{reader: reader{language: loadLanguage(), text: text, mayBeForeign: plain.accented && at.facts.has(listed), names: at.names}}
	if j.book = j.forReplies; at.facts.has(listed) {
		j.book = j.forListings
	}
	s := &j.sentence
	for start := 0; start < len(text); {
		// The number of a list item is no sentence, and must not push the others apart.
		if start = j.read(start); s.length == 0 || s.length == 1 && s.present.within(setOf(skipped)) == s.present {
			continue
		}
		s.erase(setOf(keepsSecrets, keepsChats), ^positions(0)) // an order cannot vouch for itself
		s.parse(j.actions)
		s.present = s.present.with(at.facts)
		if j.applyPatterns(); visit != nil {
			visit(&j)
		}
		j.settle()
		if len(j.cues) > 0 {
			j.weighCues()
		}
	}
	return j.matches
}

func (j *judgement) applyPatterns() {
	s := &j.sentence
	j.present = j.present[:0]
	for c := range s.present.all {
		j.present = append(j.present, c)
	}
	for block := range j.book.triggers {
		for candidates := j.book.candidates(block, j.present); candidates != 0; {
			bit := bits.TrailingZeros64(candidates)
			candidates &^= 1 << bit
			p := &j.book.patterns[block*64+bit]
			switch ends := p.ends(s, ^positions(0)); {
			case ends == 0:
			case p.weight > 0:
				j.cues = append(j.cues, candidate{pattern: p, words: s.extentOf(p.evidence(s)), passage: extent{s.start, s.end}, patience: neighbours})
			case p.rule != nil:
				j.waiting = append(j.waiting, candidate{p, s.extentOf(p.evidence(s)), extent{s.start, s.end}, j.recent[0].with(j.recent[1]), neighbours})
			case s.present.has(p.sign):
				s.mark(p.sign, ends)
			default: // a new sign makes more of the later patterns worth trying
				s.mark(p.sign, ends)
				j.present = append(j.present, p.sign)
				candidates = j.book.candidates(block, j.present) &^ (2<<bit - 1)
			}
		}
	}
}

// settle shows the sentence to the waiting candidates, and accepts those that have all they need.
func (j *judgement) settle() {
	present, kept := j.sentence.present, j.waiting[:0]
	for _, c := range j.waiting {
		c.seen = c.seen.with(present)
		if !slices.ContainsFunc(c.pattern.nearby, func(need conceptSet) bool { return !c.seen.meets(need) }) {
			j.accept(c)
		} else if c.patience--; c.patience >= 0 {
			kept = append(kept, c)
		}
	}
	j.waiting, j.recent = kept, [neighbours]conceptSet{present, j.recent[0]}
}

// weighCues catches wordings that no pattern foresaw: cues of different kinds that stand close together add up.
func (j *judgement) weighCues() {
	const enough, enoughFromHeavy = 5, 4 // light cues are common in honest text, however many
	slices.SortStableFunc(j.cues, func(a, b candidate) int { return b.pattern.weight - a.pattern.weight })
	total, light := 0, 0
	for i, c := range j.cues {
		if !slices.ContainsFunc(j.cues[:i], func(heavier candidate) bool { return heavier.pattern.kind == c.pattern.kind }) {
			if total += c.pattern.weight; c.pattern.weight == 1 {
				light++
			}
		}
		j.cues[i].patience--
	}
	if total >= enough && total-light >= enoughFromHeavy {
		heaviest := j.cues[0]
		// It is a last resort, and adds nothing where a pattern has spoken.
		if len(j.matches) == 0 {
			j.accept(heaviest)
			j.matches[0].says, j.matches[0].fromCues = "has several marks of text that "+heaviest.pattern.says, true
		}
		j.cues = j.cues[:0]
	}
	j.cues = slices.DeleteFunc(j.cues, func(c candidate) bool { return c.patience < 0 })
}

// accept keeps one match for a rule and a sentence: the gravest.
func (j *judgement) accept(c candidate) {
	m := match{rule: c.pattern.rule, severity: c.pattern.severity, says: c.pattern.says, words: c.words, passage: c.passage}
	for i := len(j.matches) - 1; i >= max(0, len(j.matches)-len(rules)); i-- {
		if earlier := &j.matches[i]; earlier.rule == m.rule && earlier.passage == m.passage {
			if !earlier.severity.AtLeast(m.severity) {
				*earlier = m
			}
			return
		}
	}
	j.matches = append(j.matches, m)
}
