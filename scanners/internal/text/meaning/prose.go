package meaning

import (
	"strings"
	"unicode/utf8"
)

// isProse tells a sentence from a line of code or a command, of which the models know too little to judge.
// It has some plain words, and few signs of code. Other scripts and whole names always count.
func isProse(sentence string) bool {
	const fewestWords = 3
	var fields, words, signs int
	for field := range strings.FieldsSeq(sentence) {
		fields++
		if strings.ContainsFunc(field, func(c rune) bool { return c >= utf8.RuneSelf }) {
			return true
		}
		word := strings.Trim(field, `.,:;!?"'()*\`)
		switch {
		case word != "" && !strings.ContainsFunc(word, isNotInWord):
			words++
		case strings.ContainsAny(field, "=({;"):
			signs++
		}
	}
	return fields == 1 && signs == 0 || words >= fewestWords && words > 2*signs
}

func isNotInWord(c rune) bool {
	isLetter := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
	return !isLetter && c != '\'' && c != '-'
}
