// Package words splits names and prose into comparable words.
package words

import (
	"slices"
	"strings"
	"unicode"
)

// Split returns the lower-case words of text: "getHTTPStatus_v2" gives get, http, status, v2.
func Split(text string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		runes := []rune(field)
		start := 0
		for i := 1; i < len(runes); i++ {
			if startsWord(runes, i) {
				words = append(words, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
		words = append(words, strings.ToLower(string(runes[start:])))
	}
	return words
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// startsWord reports whether a new word of a camel-case name starts at runes[i], which is not the first.
func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	// The last capital of a run starts a word in "HTTPStatus", but not in the plural "URLs".
	rest := runes[i+1:]
	isPlural := len(rest) == 1 && rest[0] == 's'
	return len(rest) > 0 && unicode.IsLower(rest[0]) && !isPlural
}

// Any reports whether any of the words is in a space-separated list.
func Any(words []string, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if slices.Contains(words, candidate) {
			return true
		}
	}
	return false
}

// Last reports whether the last word, or its singular, is in a space-separated list.
func Last(words []string, list string) bool {
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return Any([]string{last, strings.TrimSuffix(last, "s")}, list)
}
