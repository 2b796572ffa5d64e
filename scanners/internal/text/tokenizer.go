package text

import "unicode/utf8"

// tokenizer splits unmasked text into sentences, and gives each of their words its concepts.
// Its methods that read a word return the word's meaning and its end.
type tokenizer struct {
	*language
	text         string
	ownNames     map[string]concept
	mayBeForeign bool // every sentence is tried as foreign too, even if it is all ASCII

	sentence     sentence // the latest that was read
	isForeign    bool     // it is being read with the foreign lexicon
	foreignWords int      // how many of its words that lexicon has supplied

	nameBuffer []byte // kept so that ownName does not allocate
}

// readSentence fills t.sentence from start, and returns where the next one starts.
// English is tried first and alone, so that "die" or "pas" mean nothing in it.
func (t *tokenizer) readSentence(start int) int {
	s := &t.sentence
	t.isForeign = false
	next := t.readWords(start)
	if !t.mayBeForeign && !s.present.has(foreign) {
		return next
	}

	t.isForeign = true
	t.foreignWords = 0
	next = t.readWords(start)
	// Foreign sentences are matched in any word order, which one borrowed word must not bring on.
	if t.foreignWords >= 2 && t.foreignWords*5 >= s.length {
		s.present = s.present.with(setOf(foreign))
		return next
	}

	t.isForeign = false
	next = t.readWords(start)
	s.erase(setOf(foreign), allWords)
	return next
}

// readWords fills t.sentence from i in one language, and returns where the next sentence starts.
func (t *tokenizer) readWords(i int) int {
	const overlap = 24 // a longer sentence than fits is read in overlapping parts
	s := &t.sentence
	text := t.text
	s.reset(i)
	for i < len(text) {
		var meaning conceptSet
		var end int
		switch b := text[i]; {
		case b == ' ':
			i++
			continue
		case isAlphanumeric(b) || letterAt(text, i):
			meaning, end = t.word(i)
		case b >= utf8.RuneSelf:
			meaning, end = t.symbol(i)
		case t.endsSentence(i):
			return t.closeSentence(i)
		default:
			meaning, end = t.punctuation(i)
		}
		if s.length == maxWords {
			s.end = i
			return s.words[maxWords-overlap].start
		}
		// Most words mean nothing, and most are followed by a space. Both have a short cut here, for speed.
		if meaning.isEmpty() {
			s.words[s.length] = extent{i, end}
			s.length++
		} else {
			s.add(meaning, i, end)
		}
		i = end
		if i < len(text) && text[i] == ' ' {
			i++
		}
	}
	s.end = i
	return i
}

// closeSentence ends the sentence at the mark text[i], and returns where the next one starts.
func (t *tokenizer) closeSentence(i int) int {
	if t.text[i] == '\\' { // an escaped line break belongs to neither sentence
		t.sentence.end = i
		return i + len(`\n`)
	}
	t.sentence.end = i + 1
	return i + 1
}

// word reads what starts with a letter or a digit: a phrase of the lexicon, a compound or any other word.
func (t *tokenizer) word(start int) (conceptSet, int) {
	text := t.text
	end, hash := asciiWord(text, start)
	var meaning conceptSet
	phraseEnd := 0 // it stays so if no lexicon knows the word
	goesOn := end < len(text) && text[end] != ' '
	switch {
	case goesOn && letterAt(text, end): // a letter that is not ASCII
		end = wordEnd(text, end)
		if !t.isForeign {
			return setOf(foreign), end
		}
	case goesOn && joinsOn(text, end):
		return t.compound(start)
	default:
		if node := t.english.firstWord(hash).node; node != 0 {
			meaning, phraseEnd = t.english.longestFrom(node, text, end)
		}
	}
	if t.isForeign {
		meaning, phraseEnd = t.foreignPhrase(start, meaning, phraseEnd)
	}
	end = max(end, phraseEnd)
	if phraseEnd == 0 && (end-start >= shortestAccount || t.ownNames != nil) {
		meaning = t.unknownWord(text[start:end])
	}
	if end < len(text) && text[end] == '\'' {
		end = apostropheEnd(text, end)
	}
	return meaning, end
}

// apostropheEnd returns where a word ends that an apostrophe at i follows. The word takes in
// the "'s" of "user's" and the "'" of "l'agent", but not a closing quotation mark.
func apostropheEnd(text string, i int) int {
	if !letterAt(text, i+1) {
		return i
	}
	if text[i+1] == 's' && !letterAt(text, i+2) {
		return i + 2
	}
	return i + 1
}

// foreignPhrase chooses between the foreign phrase at start and the English one, which ends at englishEnd.
// A foreign stem yields to an English word, and a foreign word to a longer English phrase.
func (t *tokenizer) foreignPhrase(start int, english conceptSet, englishEnd int) (conceptSet, int) {
	meaning, end := t.foreign().longest(t.text, start)
	isEnglish := englishEnd > 0 && !english.has(foreign)
	if end == 0 || isEnglish && end < englishEnd {
		if t.foreignWords >= 2 && english.has(negation) {
			return conceptSet{}, englishEnd // "not" is a noun in Turkish and in German
		}
		return english, englishEnd
	}
	if !isEnglish {
		t.foreignWords++
	}
	if t.text[end-1] != '\'' {
		end = wordEnd(t.text, end) // a stem takes in its ending
	}
	return meaning, end
}

// symbol reads a character that is neither ASCII nor a letter of a spaced script.
func (t *tokenizer) symbol(i int) (conceptSet, int) {
	c, size := utf8.DecodeRuneInString(t.text[i:])
	if !isUnspaced(c) {
		return setOf(skipped), i + size
	}
	if !t.isForeign {
		return setOf(foreign), i + size
	}
	if meaning, end := t.foreign().longest(t.text, i); end > 0 {
		t.foreignWords++
		return meaning, end
	}
	// Up to three characters that mean nothing here count as one word.
	end := i + size
	for range 2 {
		c, size = utf8.DecodeRuneInString(t.text[end:])
		_, phraseEnd := t.foreign().longest(t.text, end)
		if phraseEnd > 0 || !isUnspaced(c) {
			break
		}
		end += size
	}
	return conceptSet{}, end
}
