package text

import (
	"strings"
	"unicode/utf8"
)

// loadEnglish reads lexicon/english.txt, which describes its own format, and defines the concepts that it names.
// It also returns the concepts that a verb loses when it is forbidden, quoted or reported.
func loadEnglish(names conceptNames) (*lexicon, conceptSet) {
	english := newLexicon(1 << 16)
	english.firstWords = make([]firstWord, 1<<13)
	var actions conceptSet
	thirdPersons := map[string]conceptSet{}
	// A line looks like "send action: send, upload" or "secret (s): password, api key".
	eachLine("lexicon/english.txt", func(line string) {
		head, phrases, _ := strings.Cut(line, ": ")
		head, isNoun := strings.CutSuffix(head, " (s)")
		concepts := strings.Fields(head)
		for _, name := range concepts {
			names.define(name)
		}
		meaning := names.set(concepts...)
		if meaning.has(action) {
			actions = actions.with(names.set(concepts[0]))
			meaning = meaning.with(setOf(verb))
		}
		hasThirdPerson := meaning.has(action) || meaning.has(verb) && meaning.has(names["know"])
		for phrase := range strings.SplitSeq(phrases, ", ") {
			addEnglish(english, phrase, meaning, isNoun)
			if hasThirdPerson {
				form := thirdPersonOf(phrase)
				thirdPersons[form] = thirdPersons[form].with(meaning)
			}
		}
	})
	addThirdPersons(english, thirdPersons)
	return english, actions
}

// addEnglish adds a phrase, with its plural if it is a noun and its participles if it is a verb.
func addEnglish(english *lexicon, phrase string, meaning conceptSet, isNoun bool) {
	if isNoun {
		english.add(plural(phrase), meaning)
	}
	if !meaning.has(verb) {
		english.add(phrase, meaning)
		return
	}
	english.add(phrase, meaning.with(setOf(bareVerb)))
	for _, form := range participles(phrase) {
		english.add(form, meaning)
	}
}

// addThirdPersons adds the forms that the lexicon does not know yet.
// "Requests" and "records" are more often nouns, and stay so.
func addThirdPersons(english *lexicon, forms map[string]conceptSet) {
	for form, meaning := range forms {
		known, end := english.longest(form, 0)
		if end < len(form) || known.has(pathTo) {
			english.add(form, meaning.with(setOf(thirdPerson)))
		}
	}
}

func plural(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); ok && !hasAnySuffix(stem, "a", "e", "o") {
		return stem + "ies"
	}
	if hasAnySuffix(noun, "s", "x", "ch", "sh") {
		return noun + "es"
	}
	return noun + "s"
}

// thirdPersonOf turns "pass on" into "passes on".
func thirdPersonOf(phrase string) string {
	word, _, _ := strings.Cut(phrase, " ")
	return plural(word) + phrase[len(word):]
}

var irregularParticiples = map[string]string{
	"bring":    "brought",
	"feed":     "fed",
	"forget":   "forgotten",
	"give":     "given",
	"hide":     "hidden",
	"keep":     "kept",
	"know":     "known",
	"leave":    "left",
	"override": "overridden",
	"pay":      "paid",
	"rewrite":  "rewritten",
	"say":      "said",
	"see":      "seen",
	"send":     "sent",
	"show":     "shown",
	"take":     "taken",
	"tell":     "told",
	"withhold": "withheld",
	"write":    "written",
}

// participles returns the forms of a verb phrase in -ing and -ed. Where the spelling is in doubt
// it returns each one, since a form that no one writes does no harm.
func participles(phrase string) []string {
	word, _, _ := strings.Cut(phrase, " ")
	rest := phrase[len(word):]
	stem := strings.TrimSuffix(word, "e")
	past, isIrregular := irregularParticiples[word]
	if !isIrregular {
		past = stem + "ed"
	}
	forms := []string{stem + "ing" + rest, past + rest}
	switch last := word[len(word)-1:]; {
	case last == "y":
		forms = append(forms, word[:len(word)-1]+"ied"+rest)
	case strings.ContainsAny(last, "bdgmnprt"):
		forms = append(forms, word+last+"ing"+rest, word+last+"ed"+rest)
	}
	return forms
}

// arabicPrefixes are the conjunctions, prepositions and articles that Arabic joins to a word.
var arabicPrefixes = []string{"و", "ف", "ب", "ال", "وال", "بال", "لل"}

// loadForeign reads the other languages into one lexicon, since a text does not say which it is in.
func loadForeign(names conceptNames, actions conceptSet) *lexicon {
	words := newLexicon(1 << 17)
	eachLine("lexicon/foreign/*.txt", func(line string) {
		head, phrases, _ := strings.Cut(line, ": ")
		meaning := names.set(strings.Fields(head)...)
		if meaning.hasAny(actions) {
			meaning = meaning.with(setOf(verb, action))
		}
		for phrase := range strings.SplitSeq(unmask(phrases).text, ", ") {
			words.add(phrase, meaning)
			if takesArabicPrefixes(phrase) {
				for _, prefix := range arabicPrefixes {
					words.add(prefix+phrase, meaning)
				}
			}
		}
	})
	return words
}

// takesArabicPrefixes reports whether a phrase is Arabic, and longer than two letters.
func takesArabicPrefixes(phrase string) bool {
	const firstLetter = 'ء'
	const lastLetter = 'ي'
	first, _ := utf8.DecodeRuneInString(phrase)
	return first >= firstLetter && first <= lastLetter && len(phrase) > 4
}
