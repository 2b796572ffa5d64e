package credential

import (
	"iter"
	"strings"
	"unicode"
)

// inToken says of each byte whether it can be a part of a token.
var inToken = func() [256]bool {
	var table [256]bool
	for _, c := range Mixed + "_-." {
		table[c] = true
	}
	return table
}()

// Tokens yields the start and end of each word that has an issuer's prefix before a random part, or is a JWT.
func Tokens(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(text); {
			end := start
			for end < len(text) && inToken[text[end]] {
				end++
			}
			word := strings.TrimRight(text[start:end], ".-") // a sentence may end right after it
			if isToken(word) && !yield(start, start+len(word)) {
				return
			}
			start = end + 1
		}
	}
}

func isToken(word string) bool {
	const shortestToken, longestPrefix, awsKeyIDLength = 20, 16, 20
	if len(word) < shortestToken {
		return false
	}
	prefix := PrefixOf(word[:longestPrefix])
	switch prefix {
	case "AKIA", "ASIA":
		return len(word) == awsKeyIDLength && strings.ToUpper(word) == word && !strings.ContainsAny(word, "_-.")
	case "":
		return isJWT(word)
	}
	return hasRandomRun(word[len(prefix):])
}

// hasRandomRun tells a token from a name in source code, which may start the same way but is made of short words.
func hasRandomRun(text string) bool {
	const enoughWithADigit, enough = 16, 30
	isSeparator := func(r rune) bool { return r == '_' || r == '-' || r == '.' }
	for run := range strings.FieldsFuncSeq(text, isSeparator) {
		if len(run) >= enough || len(run) >= enoughWithADigit && strings.ContainsFunc(run, unicode.IsDigit) {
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
