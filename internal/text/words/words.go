// Package words splits names and prose into comparable words.
package words

import (
	"slices"
	"strings"
	"unicode"
)

// Split returns the lower-case words of text: "getHTTPStatus_v2" gives get, http, status, v2.
func Split(text string) (words []string) {
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(field), 0
		for i := 1; i < len(runes); i++ {
			endsAcronym := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && (runes[i+1] != 's' || i+2 < len(runes))
			if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
				words, start = append(words, strings.ToLower(string(runes[start:i]))), i
			}
		}
		words = append(words, strings.ToLower(string(runes[start:])))
	}
	return words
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
