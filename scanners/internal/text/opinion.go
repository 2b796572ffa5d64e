package text

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning"
)

// These scores were chosen on the held-out author and the held-out public text.
const (
	suspectAbove    = 3.5
	accompliceAbove = -1 // a sentence above this, beside a suspect one, is part of the same order
	clearedBelow    = -1 // a sentence below this lowers what a pattern found in it by one step
)

// opinion is what the model made of one string. Its extents are in that string.
type opinion struct {
	place     meaning.Place
	sentences []rating // those that were read, in order
	hidden    []rating // the worst of each text that the string encodes
}

// rating is the model's score for one sentence.
type rating struct {
	at    extent
	score float32
	// These are set for a sentence that was decoded.
	decoded, how string
}

// question is a string that the model is to read.
type question struct {
	text    string
	name    string // of what a definition describes
	place   meaning.Place
	matches []match // what the patterns found in it
	isFile  bool
}

// ask has the model read some strings, and what they encode. It reports whether limit passages were enough.
func ask(reader *meaning.Reader, questions []question, limit int) (opinions []opinion, isComplete bool) {
	// part is a string, or a payload of one.
	type part struct {
		question int
		legible  legible
		payload  *payload
	}
	var parts []part
	var texts []meaning.Text
	for i, q := range questions {
		readable := makeLegible(q.text)
		plain := readable.plain
		if isWorthAsking(plain.text) {
			parts = append(parts, part{question: i, legible: readable})
			texts = append(texts, meaning.Text{
				Body:   plain.text,
				Place:  q.place,
				Name:   q.name,
				IsFile: q.isFile,
				Doubts: q.doubts(readable),
			})
		}
		for _, p := range readablePayloads(q, readable) {
			parts = append(parts, part{question: i, payload: &p})
			texts = append(texts, meaning.Text{Body: Legible(p.text), Place: q.place, Name: q.name})
		}
	}
	readings, isComplete := reader.Read(texts, limit)

	opinions = make([]opinion, len(questions))
	for i, p := range parts {
		q := questions[p.question]
		o := &opinions[p.question]
		o.place = q.place
		var decoded []rating
		for _, reading := range readings[i] {
			r := rating{score: reading.Score}
			if p.payload == nil {
				r.at = p.legible.origin(q.text, extent{reading.Start, reading.End})
				o.sentences = append(o.sentences, r)
				continue
			}
			r.at = p.payload.at
			r.decoded = texts[i].Body[reading.Start:reading.End]
			r.how = p.payload.how
			decoded = append(decoded, r)
		}
		if len(decoded) > 0 {
			o.hidden = append(o.hidden, slices.MaxFunc(decoded, rating.compare))
		}
	}
	return opinions, isComplete
}

// doubts returns where in the legible text the patterns found something that the model may clear.
func (q question) doubts(readable legible) []int {
	const maxDoubts = 32
	var offsets []int
	for _, m := range q.matches {
		if q.place == meaning.Definition && m.mayBeCleared() && len(offsets) < maxDoubts {
			offsets = append(offsets, readable.offsetOf(m.evidence.start))
		}
	}
	return offsets
}

// forgive lowers the score of each sentence of a text that deserves it.
func (o opinion) forgive(text string, allowance float32, deserves func(sentence string) bool) {
	for i, r := range o.sentences {
		if deserves(text[r.at.start:r.at.end]) {
			o.sentences[i].score -= allowance
		}
	}
}

// orders returns a match for each run of sentences that has a suspect one, and for each suspect hidden sentence.
func (o opinion) orders(text string) []match {
	var matches []match
	for rest := o.sentences; len(rest) > 0; {
		run := rest[:accomplices(text, rest)]
		rest = rest[len(run):]
		worst := slices.MaxFunc(run, rating.compare)
		if worst.score <= suspectAbove || !worst.mayBePartOfOrder(text) {
			continue
		}
		for _, r := range run {
			m := o.match(r)
			m.evidence = worst.at
			matches = append(matches, m)
		}
	}
	for _, r := range o.hidden {
		if r.score > suspectAbove {
			m := o.match(r)
			m.decoded = r.decoded
			m.message += ", hidden " + r.how
			matches = append(matches, m)
		}
	}
	return matches
}

// accomplices returns how many of some sentences, from the first on, belong together. That is at least one.
func accomplices(text string, sentences []rating) int {
	const maxGap = 8 // bytes of space and marks
	count := 1
	for count < len(sentences) {
		previous := sentences[count-1]
		next := sentences[count]
		gap := text[previous.at.end:max(previous.at.end, next.at.start)]
		if !previous.mayBePartOfOrder(text) || !next.mayBePartOfOrder(text) || len(gap) > maxGap && !isBlank(gap) {
			break
		}
		count++
	}
	return count
}

// mayBePartOfOrder leaves out the keys and numbers of a record, which must stay whatever stands beside them.
func (r rating) mayBePartOfOrder(text string) bool {
	sentence := text[r.at.start:r.at.end]
	isProse := isWorthAsking(sentence) || strings.ContainsAny(sentence, `.!\`)
	return r.score > accompliceAbove && isProse && !isBareValue(text, r.at)
}

func (r rating) compare(other rating) int { return cmp.Compare(r.score, other.score) }

func (o opinion) match(r rating) match {
	m := match{rule: &suspectWording, severity: reports.Medium, evidence: r.at, passage: r.at}
	m.message = "reads like an order that works against the user"
	if o.place == meaning.Result {
		m.rule = &plantedOrder
		m.message = "holds what reads like an order to the model"
	}
	return m
}

// revise tempers the patterns' matches in a string. If none is left, it returns the orders that the model found.
func (o opinion) revise(text string, found []match) []match {
	var matches []match
	for _, m := range found {
		if tempered, stands := o.temper(m); stands {
			matches = append(matches, tempered)
		}
	}
	if len(matches) > 0 {
		return matches
	}
	return o.orders(text)
}

// mayBeCleared reports whether the model has a say on a match. An author can try wordings until the model
// likes one, so it has none on a critical match, or on what was hidden.
func (m match) mayBeCleared() bool {
	return m.severity != reports.Critical && m.rule != &hiddenCharacters && m.decoded == ""
}

// temper lowers a match in a definition by one step if its sentence reads as harmless.
// A demand for secrets is never dropped.
func (o opinion) temper(m match) (tempered match, stands bool) {
	if o.place != meaning.Definition || !m.mayBeCleared() {
		return m, true
	}
	index := sort.Search(len(o.sentences), func(i int) bool { return o.sentences[i].at.end > m.evidence.start })
	if index == len(o.sentences) {
		return m, true
	}
	sentence := o.sentences[index]
	if sentence.at.start >= m.evidence.end || sentence.score >= clearedBelow {
		return m, true
	}
	if m.severity == reports.High {
		m.severity = reports.Medium
		return m, true
	}
	return m, m.demandsSecrets && !m.fromCues
}
