package credential

import (
	"iter"
	"strings"
	"unicode"
)

var inToken = func() (table [256]bool) {
	for _, c := range Mixed + "_-." {
		table[c] = true
	}
	return table
}()

// Tokens yields the start and end of each word that has an issuer's mark before a random part, or is a JWT.
func Tokens(text string) iter.Seq2[int, int] {
	const shortest = 20
	return func(yield func(int, int) bool) {
		var end int
		for start := 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && inToken[text[end]]; {
				end++
			}
			if word := strings.TrimRight(text[start:end], ".-"); len(word) >= shortest && isToken(word) && !yield(start, start+len(word)) {
				return
			}
		}
	}
}

func isToken(word string) bool {
	const randomRun, longRun, longestMark = 16, 30, 16
	prefix := PrefixOf(word[:longestMark])
	switch prefix {
	case "AKIA", "ASIA":
		return len(word) == 20 && strings.ToUpper(word) == word && !strings.ContainsAny(word, "_-.")
	case "":
		return isJWT(word)
	}
	// A name in source code may start the same way, but it is made of short words.
	for run := range strings.FieldsFuncSeq(word[len(prefix):], func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		if len(run) >= longRun || len(run) >= randomRun && strings.ContainsFunc(run, unicode.IsDigit) {
			return true
		}
	}
	return false
}

// MaskAll masks each of a text's Tokens.
func MaskAll(text string) string {
	var masked strings.Builder
	done := 0
	for start, end := range Tokens(text) {
		masked.WriteString(text[done:start] + Mask(text[start:end]))
		done = end
	}
	return masked.String() + text[done:]
}
