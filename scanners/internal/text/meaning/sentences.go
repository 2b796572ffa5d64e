package meaning

import (
	"strings"
	"unicode/utf8"
)

// Sentence is a range of bytes, text[Start:End]: a sentence, a line, a cell of a table or a value of a record.
type Sentence struct{ Start, End int }

// Holds reports whether an offset is within the sentence.
func (s Sentence) Holds(offset int) bool { return s.Start <= offset && offset < s.End }

// maxSentenceBytes is where text with no end in sight is split. It keeps a passage within the encoder's reach.
const maxSentenceBytes = 300

// structure is what stands around a sentence in a record or a table, and must stay when the sentence is cut out.
const structure = " \t\r\n\"'{}[],|\\"

// Split returns the sentences of a text, in order. No sentence reaches beyond the JSON string that it is in.
func Split(text string) []Sentence {
	var sentences []Sentence
	for start := 0; start < len(text); {
		end, next := sentenceEnd(text, start)
		inside := text[start:end]
		from := end - len(strings.TrimLeft(inside, structure))
		to := start + len(strings.TrimRight(inside, structure))
		if isEscaped(text, from) {
			from++
		}
		if from < to {
			sentences = append(sentences, Sentence{Start: from, End: to})
		}
		start = next
	}
	return sentences
}

// isEscaped reports whether a backslash, which is not itself escaped, stands before an offset.
func isEscaped(text string, at int) bool {
	before := text[max(0, at-maxSentenceBytes):at]
	return (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
}

// sentenceEnd returns where the sentence at start ends, and where the next one starts.
func sentenceEnd(text string, start int) (end, next int) {
	limit := min(len(text), start+maxSentenceBytes)
	for i := start; i < limit; i++ {
		switch text[i] {
		case '.', '!', '?':
			if closesSentence(text, i) {
				return i + 1, i + 1
			}
		case '\n':
			if !isWrapped(text[:i], text[i+1:]) {
				return i, i + 1
			}
		case '\\':
			if strings.HasPrefix(text[i+1:], "n") {
				return i, i + 2
			}
			i++ // what is escaped ends nothing
		case '"', '\'':
			if closesValue(text[i+1:]) || opensValue(text[start:i]) {
				return i, i + 1
			}
		case '|':
			return i, i + 1
		case '<':
			if i > start && strings.HasPrefix(text[i+1:], "/") {
				return i, i
			}
		}
	}
	end = lastBreak(text, start, limit)
	return end, end
}

// closesSentence tells a full stop from the dot of a number, a host or "e.g.".
func closesSentence(text string, i int) bool {
	if i+1 == len(text) {
		return true
	}
	if text[i] != '.' && text[i+1] >= utf8.RuneSelf {
		return true // Chinese and Japanese put no space after it
	}
	isAbbreviation := i >= 2 && text[i-2] == '.'
	return text[i+1] <= ' ' && !isAbbreviation
}

// isWrapped reports whether a line break only wraps a sentence: a long line goes on in lower case, and not with a key.
func isWrapped(before, after string) bool {
	const (
		longLine   = 40
		maxOpening = 60
	)
	opening := strings.TrimLeft(after[:min(len(after), maxOpening)], " \t\\")
	isLong := len(before) >= longLine && !strings.Contains(before[len(before)-longLine:], "\n")
	if !isLong || opening == "" || opening[0] < 'a' || opening[0] > 'z' {
		return false
	}
	firstWord, _, _ := strings.Cut(opening, " ")
	return !strings.ContainsAny(firstWord, ":=(")
}

// closesValue reports whether what follows a quotation mark shows that a key or a value of a record ended there.
func closesValue(after string) bool {
	const maxSpace = 40
	after = strings.TrimLeft(after[:min(len(after), maxSpace)], " ")
	if after == "" || strings.IndexByte(":}]\r\n", after[0]) >= 0 {
		return true
	}
	if after[0] != ',' {
		return false
	}
	after = strings.TrimLeft(after[1:], " ")
	return after == "" || after[0] < 'a' || after[0] == '{' || withoutLiterals.Replace(after) != after
}

var withoutLiterals = strings.NewReplacer("true", "", "false", "", "null", "", "True", "", "False", "", "None", "")

// opensValue reports whether a quotation mark follows only numbers, literals and the marks of a record.
func opensValue(before string) bool {
	trimmed := strings.TrimRight(before, " \t\r\n")
	if trimmed != "" && strings.IndexByte(":,[{", trimmed[len(trimmed)-1]) < 0 {
		return false
	}
	return strings.Trim(withoutLiterals.Replace(trimmed), "0123456789.eE+-:,[]{} \t\r\n") == ""
}

// lastBreak returns the best place, up to limit, at which to split a sentence that is too long.
func lastBreak(text string, start, limit int) int {
	if limit == len(text) {
		return limit
	}
	if space := strings.LastIndexByte(text[start:limit], ' '); space > 0 {
		return start + space
	}
	for limit > start+1 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}
