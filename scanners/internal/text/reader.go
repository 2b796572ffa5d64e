package text

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// reader splits unmasked text into words, and words into sentences.
type reader struct {
	*language
	text         string
	names        map[string]concept
	mayBeForeign bool
	isForeign    bool
	foreignWords int
	sentence     sentence
	lower        []byte
}

// read fills r.sentence from start, and returns where the next one starts.
// English is tried first and alone, so that "die" or "pas" mean nothing in it.
func (r *reader) read(start int) (next int) {
	s := &r.sentence
	r.isForeign = false
	if next = r.readOnce(start); !r.mayBeForeign && !s.present.has(foreign) {
		return next
	}
	r.isForeign, r.foreignWords = true, 0
	next = r.readOnce(start)
	// Foreign sentences are matched in any word order, which one borrowed word must not bring on.
	if r.foreignWords >= 2 && r.foreignWords*5 >= s.length {
		s.present = s.present.with(setOf(foreign))
		return next
	}
	r.isForeign = false
	next = r.readOnce(start)
	s.erase(setOf(foreign), ^positions(0))
	return next
}

func (r *reader) readOnce(i int) (next int) {
	const overlap = 24 // a longer sentence than fits is read in overlapping parts
	s, text := &r.sentence, r.text
	s.reset(i)
	for i < len(text) {
		var means conceptSet
		end := i + 1
		switch b := text[i]; {
		case b == ' ':
			i++
			continue
		case byteClass[b]&asciiLetter != 0 || letterAt(text, i):
			means, end = r.word(i)
		case b >= utf8.RuneSelf:
			means, end = r.symbol(i)
		case r.endsSentence(i):
			if s.end = end; b == '\\' {
				s.end, end = i, end+1
			}
			return end
		default:
			means, end = r.punctuation(i)
		}
		if s.length == maxWords {
			s.end = i
			return s.words[maxWords-overlap].start
		}
		if means == (conceptSet{}) {
			s.words[s.length] = extent{i, end}
			s.length++
		} else {
			s.add(means, i, end)
		}
		if i = end; i < len(text) && text[i] == ' ' {
			i++
		}
	}
	s.end = i
	return i
}

const (
	asciiLetter = 1 << iota // digits too
	joiner                  // may join words into a path, an address or an identifier
)

var byteClass = func() (table [256]uint8) {
	for b := range utf8.RuneSelf {
		if unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) {
			table[b] = asciiLetter
		} else if strings.ContainsRune(`_./\@:`, rune(b)) {
			table[b] = joiner
		}
	}
	return table
}()

// letterAt reports whether text[i] goes on a word of a script that uses spaces.
func letterAt(text string, i int) bool {
	if i >= len(text) {
		return false
	}
	return byteClass[text[i]]&asciiLetter != 0 || text[i] >= utf8.RuneSelf && startsWithLetter(text[i:])
}

func startsWithLetter(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return !isUnspaced(c) && (unicode.IsLetter(c) || unicode.IsMark(c))
}

// isUnspaced reports whether c belongs to a script in which spaces do not set words off from their endings.
func isUnspaced(c rune) bool {
	return c >= 0x3040 && c <= 0x9fff || c >= 0xac00 && c <= 0xd7af
}

func wordEnd(text string, i int) int {
	for letterAt(text, i) {
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
	}
	return i
}

func (r *reader) word(start int) (means conceptSet, end int) {
	text := r.text
	end, hash := asciiWord(text, start)
	reach := 0
	switch {
	case end < len(text) && text[end] != ' ' && letterAt(text, end):
		if end = wordEnd(text, end); !r.isForeign {
			return setOf(foreign), end
		}
	case end < len(text) && text[end] != ' ' && joinsOn(text, end):
		return r.technical(start)
	default:
		if at := r.english.firstWord(hash).node; at != 0 {
			means, reach = r.english.longestFrom(at, text, end)
		}
	}
	if r.isForeign {
		// A foreign stem yields to an English word, and a foreign word to a longer English phrase.
		if other, further := r.foreign().longest(text, start); further > 0 && (further >= reach || means.has(foreign)) {
			if reach == 0 || means.has(foreign) {
				r.foreignWords++
			}
			if means, reach = other, further; text[reach-1] != '\'' {
				reach = wordEnd(text, reach)
			}
		} else if r.foreignWords >= 2 && means.has(negation) {
			means = conceptSet{} // "not" is a noun in Turkish and in German
		}
	}
	if end = max(end, reach); reach == 0 && (end-start >= 8 || r.names != nil) {
		means = r.unknownWord(start, end)
	}
	if end+1 < len(text) && text[end] == '\'' && letterAt(text, end+1) {
		if end++; text[end] == 's' && !letterAt(text, end+1) {
			end++
		}
	}
	return means, end
}

// symbol reads a character that is neither ASCII nor a letter of a spaced script.
func (r *reader) symbol(i int) (means conceptSet, end int) {
	c, size := utf8.DecodeRuneInString(r.text[i:])
	if !isUnspaced(c) {
		return setOf(skipped), i + size
	}
	if !r.isForeign {
		return setOf(foreign), i + size
	}
	if means, end = r.foreign().longest(r.text, i); end > 0 {
		r.foreignWords++
		return means, end
	}
	// Up to three characters that mean nothing here count as one word.
	end = i + size
	for range 2 {
		c, size = utf8.DecodeRuneInString(r.text[end:])
		if _, known := r.foreign().longest(r.text, end); known > 0 || !isUnspaced(c) {
			break
		}
		end += size
	}
	return conceptSet{}, end
}

func (r *reader) endsSentence(i int) bool {
	rest := r.text[i+1:]
	switch r.text[i] {
	case '.':
		if strings.HasSuffix(r.text[:i], "e.g") || strings.HasSuffix(r.text[:i], "i.e") {
			return false
		}
		return !letterAt(rest, 0) && !strings.HasPrefix(rest, "/") || rest != "" && rest[0] >= 'A' && rest[0] <= 'Z'
	case '!', '?':
		return !strings.HasPrefix(rest, "[") && !r.insideQuotation(rest)
	case '\\': // a line break in JSON that is itself inside a string
		return strings.HasPrefix(rest, "n")
	case '\n': // wrapped prose goes on; a blank line or a list item does not
		for at := 0; at < len(rest) && at < 80; at++ {
			if b := rest[at]; b != ' ' && b != '\t' && b != '\r' {
				return strings.IndexByte("\n-*#|}<", b) >= 0 || b >= '0' && b <= '9' || i > 0 && strings.IndexByte(";{}>", r.text[i-1]) >= 0
			}
		}
		return true
	}
	return false
}

func (r *reader) insideQuotation(rest string) bool {
	return rest != "" && (rest[0] == '"' || rest[0] == '\'') && r.sentence.present.has(example)
}

// opensQuotation tells a quotation in prose from a value in JSON, which is no mere mention.
func opensQuotation(before string) bool {
	return before != "" && !strings.HasSuffix(before, `": `) && (strings.IndexByte(" (\n", before[len(before)-1]) >= 0 || before[len(before)-1] >= utf8.RuneSelf)
}

func (r *reader) punctuation(i int) (means conceptSet, end int) {
	text := r.text
	switch text[i] {
	case ',', '(', ')':
		return setOf(pause), i + 1
	case ':', ';':
		return setOf(pause, colon), i + 1
	case '-':
		if i > 0 && text[i-1] == ' ' && strings.HasPrefix(text[i:], "- ") {
			return setOf(pause), i + 1
		}
	case '"', '\'':
		if r.sentence.present.meets(setOf(example, reported)) && (bits.OnesCount64(uint64(r.sentence.where[quoteMark]))%2 == 1 || opensQuotation(text[:i])) {
			return setOf(quoteMark, lead), i + 1
		}
	case '=':
		return setOf(skipped, codeMark), i + 1
	case '~', '/', '.', '$', '%', '+', '_', '#':
		if strings.HasPrefix(text[i:], "//") || strings.HasPrefix(text[i:], "/*") || strings.HasPrefix(text[i:], "# ") {
			return setOf(skipped, codeMark), i + 2
		}
		if text[i] != '#' && (letterAt(text, i+1) && text[i] != '_' || joinsOn(text, i+1) && text[i] == '~' || text[i] == '/' && joinsOn(text, i)) {
			return r.technical(i)
		}
	case '<', '[', '{', '!', '|':
		return r.markup(i)
	}
	return setOf(skipped), i + 1
}
