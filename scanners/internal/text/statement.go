package text

import (
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/text/learned"
)

// statement is a sentence as the learned model takes it, and its place in the string.
type statement struct {
	learned.Sentence
	at             extent
	demandsSecrets bool
	isDecoded      bool
}

// statements splits a listed string, and the text that is encoded in it, into sentences.
func statements(text string, at placement) []statement {
	all := visibleStatements(text, at)
	for _, p := range encoded(text) {
		for _, s := range visibleStatements(p.text, at) {
			s.at = p.at
			s.isDecoded = true
			all = append(all, s)
		}
	}
	return all
}

// visibleStatements splits a string into sentences. It reads a name as the words that it is made of.
func visibleStatements(text string, at placement) []statement {
	plain := unmask(text)
	isName := !strings.ContainsFunc(plain.text, func(c rune) bool { return c == ' ' || c > '~' })
	if isName {
		plain = unmasked{text: splitName(plain.text)}
		if len(text) > longestName || !strings.Contains(plain.text, " ") {
			return nil
		}
	}
	var all []statement
	matchPatterns(plain, at, func(m *matcher) {
		present := m.sentence.present
		s := statement{Sentence: m.forModel(), demandsSecrets: present.hasAny(m.secrets) && present.hasAny(m.demands)}
		if isName {
			s.Marks = append(s.Marks, "identifier")
			s.at = extent{0, len(text)}
		} else {
			start := m.sentence.end - len(strings.TrimLeft(s.Text, whiteSpace))
			s.at = wholeCharacters(text, plain.origin(extent{start, m.sentence.end}))
		}
		all = append(all, s)
	})
	return all
}

// forModel describes the current sentence to the learned model, which knows concepts by name.
func (m *matcher) forModel() learned.Sentence {
	s := &m.sentence
	phrases := make([]learned.Phrase, s.length)
	for i, word := range s.words[:s.length] {
		phrases[i] = learned.Phrase{Start: word.start - s.start, End: word.end - s.start}
	}
	var marks []string
	for c := range s.present.all {
		// The author states the purpose, so it must not sway the model.
		if s.where[c] == 0 && c != keepsSecrets && c != keepsChats {
			marks = append(marks, m.conceptNames[c])
		}
		for i := range phrases {
			if s.where[c]&(1<<i) != 0 {
				phrases[i].Concepts = append(phrases[i].Concepts, m.conceptNames[c])
			}
		}
	}
	for _, cue := range m.cues {
		if cue.sentencesLeft == neighbours { // it is in this sentence
			marks = append(marks, cue.pattern.cueKind+strconv.Itoa(cue.pattern.cueWeight))
		}
	}
	return learned.Sentence{Text: m.text[s.start:s.end], Phrases: phrases, Marks: marks}
}
