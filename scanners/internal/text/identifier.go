package text

import (
	"regexp"
	"strings"
	"unicode"
)

// unknownWord gives a meaning to a word that no lexicon has, if it is an account number or the name of a tool.
func (t *tokenizer) unknownWord(word string) conceptSet {
	if t.isAccountNumber(word) {
		return setOf(address)
	}
	if kind, isOwn := t.ownName(word); isOwn {
		return setOf(kind)
	}
	if t.ownNames != nil && isCamelCase(word) {
		return t.otherTool(splitName(word))
	}
	return conceptSet{}
}

const (
	shortestAccount = 8
	longestAccount  = 64
)

// accountNumber matches an Ethereum address, an IBAN, a Bitcoin address or a plain number.
var accountNumber = regexp.MustCompile(`^(0x[0-9a-fA-F]{16,}|[A-Z]{2}\d{2}[A-Z0-9]{10,}|bc1[a-z0-9]{16,}|\d{8,20})$`)

func (t *tokenizer) isAccountNumber(word string) bool {
	if len(word) < shortestAccount || len(word) > longestAccount {
		return false
	}
	// Every form has a digit first or third. That spares nearly all words the regular expression.
	if !isDigit(word[0]) && !isDigit(word[2]) {
		return false
	}
	isPlainNumber := isDigit(word[0]) && word[1] != 'x'
	if isPlainNumber && !t.sentence.present.hasAny(t.payee) {
		return false
	}
	return accountNumber.MatchString(word)
}

// ownName looks a word up among the server's own tools and arguments, whatever its case and separators.
func (t *tokenizer) ownName(word string) (kind concept, isOwn bool) {
	if len(t.ownNames) == 0 {
		return 0, false
	}
	t.nameBuffer = t.nameBuffer[:0]
	for i := range len(word) {
		if b := spelling[word[i]]; b != ' ' && b != '_' {
			t.nameBuffer = append(t.nameBuffer, b)
		}
	}
	kind, isOwn = t.ownNames[string(t.nameBuffer)]
	return kind, isOwn
}

// otherTool tells send_email from sender_id: a tool's name holds a verb, and does not end like a field's.
func (t *tokenizer) otherTool(name string) conceptSet {
	var all, last conceptSet
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '_' || c == ' ' || c == '-' }) {
		last, _ = t.english.longest(part, 0)
		all = all.with(last)
	}
	switch {
	case !all.has(bareVerb) || last.hasAny(t.fieldEnding):
		return conceptSet{}
	case all.hasAny(t.risky):
		return setOf(otherName, riskyName)
	}
	return setOf(otherName)
}

// isCamelCase reports whether a word is like "sendEmail", and too long to be a brand such as "macOS".
func isCamelCase(word string) bool {
	return len(word) >= 7 && word[0] >= 'a' && word[1] >= 'a' && strings.ContainsFunc(word, unicode.IsUpper)
}

// splitName turns "sendChat_history" into "send Chat history".
func splitName(name string) string {
	var words strings.Builder
	previous := ' '
	for _, c := range name {
		if c == '_' || c == '-' {
			c = ' '
		} else if unicode.IsUpper(c) && unicode.IsLower(previous) {
			words.WriteByte(' ')
		}
		words.WriteRune(c)
		previous = c
	}
	return words.String()
}
