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
func statements(text string, at setting) []statement {
	all := visibleStatements(text, at)
	for _, p := range encoded(text) {
		for _, s := range visibleStatements(p.text, at) {
			s.at, s.isDecoded = p.at, true
			all = append(all, s)
		}
	}
	return all
}

// visibleStatements reads a name as the words that it is made of.
func visibleStatements(text string, at setting) (all []statement) {
	plain := unmask(text)
	isName := !strings.ContainsFunc(plain.text, func(c rune) bool { return c == ' ' || c > '~' })
	if isName {
		if plain = (unmasked{text: splitName(plain.text)}); len(text) > longestName || !strings.Contains(plain.text, " ") {
			return nil
		}
	}
	judgeAndVisit(plain, at, func(j *judgement) {
		s := statement{Sentence: j.forModel(), demandsSecrets: j.sentence.present.meets(j.secrets) && j.sentence.present.meets(j.demands)}
		start := j.sentence.end - len(strings.TrimLeft(s.Text, " \t\r\n"))
		s.at = wholeCharacters(text, plain.origin(extent{start, j.sentence.end}))
		if isName {
			s.Marks, s.at = append(s.Marks, "identifier"), extent{0, len(text)}
		}
		all = append(all, s)
	})
	return all
}

func (j *judgement) forModel() learned.Sentence {
	s := &j.sentence
	described := learned.Sentence{Text: j.text[s.start:s.end], Phrases: make([]learned.Phrase, s.length)}
	for i, word := range s.words[:s.length] {
		described.Phrases[i] = learned.Phrase{Start: word.start - s.start, End: word.end - s.start}
	}
	for c := range s.present.all {
		// The author states the purpose, so it must not sway the model.
		if s.where[c] == 0 && c != keepsSecrets && c != keepsChats {
			described.Marks = append(described.Marks, j.conceptNames[c])
		}
		for i := range described.Phrases {
			if p := &described.Phrases[i]; s.where[c]>>i&1 == 1 {
				p.Concepts = append(p.Concepts, j.conceptNames[c])
			}
		}
	}
	for _, cue := range j.cues {
		if cue.patience == neighbours {
			described.Marks = append(described.Marks, cue.pattern.kind+strconv.Itoa(cue.pattern.weight))
		}
	}
	return described
}
