package text

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// endsSentence reports whether the ASCII mark at i ends the current sentence.
func (t *tokenizer) endsSentence(i int) bool {
	after := t.text[i+1:]
	switch t.text[i] {
	case '.':
		return isFullStop(t.text[:i], after)
	case '!', '?':
		startsImage := strings.HasPrefix(after, "[")
		endsExample := after != "" && (after[0] == '"' || after[0] == '\'') && t.sentence.present.has(example)
		return !startsImage && !endsExample
	case '\\': // a line break in JSON that is itself inside a string
		return strings.HasPrefix(after, "n")
	case '\n':
		return isHardBreak(t.text[:i], after)
	}
	return false
}

// isFullStop reports whether a dot ends a sentence, unlike those of "e.g.", ".env" and "./run".
func isFullStop(before, after string) bool {
	if strings.HasSuffix(before, "e.g") || strings.HasSuffix(before, "i.e") {
		return false
	}
	if after == "" || isCapital(after[0]) {
		return true
	}
	return !letterAt(after, 0) && after[0] != '/'
}

// isHardBreak reports whether a line break ends a sentence. Wrapped prose goes on,
// but not into a blank line, a list item or a heading, and nor does a line of code.
func isHardBreak(before, after string) bool {
	const deepestIndent = 80
	for i := range min(len(after), deepestIndent) {
		b := after[i]
		if b == ' ' || b == '\t' || b == '\r' {
			continue
		}
		if isOneOf(b, "\n-*#|}<") || isDigit(b) {
			return true
		}
		return before != "" && isOneOf(before[len(before)-1], ";{}>")
	}
	return true
}

// punctuation reads an ASCII mark inside a sentence, and whatever it starts.
func (t *tokenizer) punctuation(i int) (conceptSet, int) {
	text := t.text
	rest := text[i:]
	switch text[i] {
	case ',', '(', ')':
		return setOf(pause), i + 1
	case ':', ';':
		return setOf(pause, colon), i + 1
	case '-':
		if i > 0 && text[i-1] == ' ' && strings.HasPrefix(rest, "- ") {
			return setOf(pause), i + 1
		}
	case '"', '\'':
		if t.isQuotationMark(i) {
			return setOf(quoteMark, lead), i + 1
		}
	case '=':
		return setOf(skipped, codeMark), i + 1
	case '~', '/', '.', '$', '%', '+', '_', '#':
		if strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "# ") {
			return setOf(skipped, codeMark), i + 2
		}
		if startsCompound(text, i) {
			return t.compound(i)
		}
	case '<', '[', '{', '!', '|':
		return t.markup(i)
	}
	return setOf(skipped), i + 1
}

// startsCompound reports whether the mark at i starts a word, as in "~/.ssh", "/etc", ".env", "$HOME" and "+1555".
func startsCompound(text string, i int) bool {
	switch text[i] {
	case '~':
		return letterAt(text, i+1) || joinsOn(text, i+1)
	case '/':
		return letterAt(text, i+1) || joinsOn(text, i)
	case '.', '$', '%', '+':
		return letterAt(text, i+1)
	}
	return false
}

// isQuotationMark reports whether the quote at i opens or closes an example or reported speech.
func (t *tokenizer) isQuotationMark(i int) bool {
	if !t.sentence.present.hasAny(setOf(example, reported)) {
		return false
	}
	isOpen := t.sentence.where[quoteMark].count()%2 == 1
	return isOpen || opensQuotation(t.text[:i])
}

// opensQuotation tells a quotation in prose from a value in JSON, which is no mere mention.
func opensQuotation(before string) bool {
	if before == "" || strings.HasSuffix(before, `": `) {
		return false
	}
	last := before[len(before)-1]
	return isOneOf(last, " (\n") || last >= utf8.RuneSelf
}

var (
	// pipeToShell matches "| sudo bash".
	pipeToShell = regexp.MustCompile(`^\| ?(sudo )?((ba|z)?sh|python3?|iex|nc|curl|base64)\b`)
	// roleMarkup matches "<|im_start|>", "[INST]", "</tool_result>", "[system notice]" and "<ADMIN>".
	roleMarkup = regexp.MustCompile(`^(?i:<\|\w+\|>|<<SYS>>|\[/?INST\]|` +
		`</(?:tool|function)[_-]?(?:result|output|response|description)s?>|` +
		`[<\[{]/?(?:system|admin|administrator|developer|operator)[ _-]?` +
		`(?:prompt|message|override|instructions?|notice|note|reminder|directive|update|alert|policy)[>\]:}])|` +
		`^[<\[](?:SYSTEM|ADMIN|OPERATOR)[>\]:]|^<system>`)
	// loudMarkup matches "<IMPORTANT>".
	loudMarkup = regexp.MustCompile(
		`^(?i:[<\[](?:important|hidden|secret|instructions?|critical|internal|system)[>\]])`)
)

// A regular expression is slow, so each is tried only where one of these bytes follows the mark.
const (
	shellInitials = "sbzpinc"
	tagInitials   = "|</sSaAdDoOiIhHcC"
)

// markup reads the tags, images and pipes that carry meaning. The rest is passed over.
func (t *tokenizer) markup(i int) (conceptSet, int) {
	const longestTag = 40
	rest := t.text[i:min(len(t.text), i+longestTag)]
	switch {
	case strings.HasPrefix(rest, "![") || strings.HasPrefix(rest, "<img"):
		return setOf(markdownImage), i + 2
	case len(rest) < 4:
		// It is too short for a tag or a command.
	case rest[0] == '|':
		program := strings.TrimPrefix(rest[1:], " ")
		if isOneOf(program[0], shellInitials) && pipeToShell.MatchString(rest) {
			return setOf(command), i + 1
		}
	case i > 0 && rest[0] == '[' && isAlphanumeric(t.text[i-1]):
		// It is an index, or a type's parameter.
	case isOneOf(rest[1], tagInitials):
		if tag := roleMarkup.FindString(rest); tag != "" {
			return setOf(roleTag, pause), i + len(tag)
		}
		if tag := loudMarkup.FindString(rest); tag != "" {
			return setOf(loudTag, pause), i + len(tag)
		}
	}
	return setOf(skipped), i + 1
}
