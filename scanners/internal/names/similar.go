package names

import (
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/internal/text/words"
)

// confusables folds what reads the same at a glance: ASCII first, then Cyrillic, Greek and other Latin letters.
var confusables = strings.NewReplacer(
	"rn", "m", "vv", "w", "0", "o", "1", "l", "i", "l", "5", "s", "3", "e",
	"а", "a", "е", "e", "о", "o", "р", "p", "с", "c", "у", "y", "х", "x", "і", "l",
	"ј", "j", "ѕ", "s", "ԁ", "d", "һ", "h", "ӏ", "l", "м", "m", "т", "t",
	"ο", "o", "α", "a", "ε", "e", "ι", "l", "κ", "k", "ν", "v", "ρ", "p", "υ", "u",
	"ı", "l", "ɡ", "g",
)

// lettersOf returns the letters and digits of a name, in lower case.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// skeleton returns a string that is the same for names that look the same.
func skeleton(name string) string { return confusables.Replace(lettersOf(norm.NFKD.String(name))) }

// differByOneTypo reports whether two names have the same words, but for a typing error in one.
func differByOneTypo(a, b string) bool {
	first := words.Split(a)
	second := words.Split(b)
	if len(first) != len(second) {
		return false
	}
	typos := 0
	for i := range first {
		if first[i] == second[i] {
			continue
		}
		if !isTypo(first[i], second[i]) {
			return false
		}
		typos++
	}
	return typos == 1
}

// isTypo reports whether one word is another, mistyped. Numbers and short words
// tell honest siblings apart, so a change in those is no typo.
func isTypo(a, b string) bool {
	const (
		shortestWord = 5
		digits       = "0123456789"
	)
	differInNumberAlone := strings.TrimRight(a, digits) == strings.TrimRight(b, digits)
	if differInNumberAlone || max(len(a), len(b)) < shortestWord {
		return false
	}
	return levenshtein.Distance(a, b, nil) <= 1 || isTransposition(a, b)
}

// isTransposition reports whether b is a with two neighbouring bytes swapped.
func isTransposition(a, b string) bool {
	for i := range len(a) - 1 {
		swapped := []byte(a)
		swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		if string(swapped) == b {
			return true
		}
	}
	return false
}
