package meaning

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// These are the numbers of the vocabulary's own tokens.
const (
	openingToken   = 101
	separatorToken = 102
	// The vocabulary leaves some numbers unused. Characters that it lacks, most of Chinese among them, share those.
	firstSpareToken = 104
	spareTokens     = 895
)

// vocabulary numbers the pieces of words. One that is not at the start of its word begins with "##".
var vocabulary = sync.OnceValue(func() map[string]int {
	pieces := strings.Split(strings.TrimSuffix(vocabularyFile, "\n"), "\n")
	numbers := make(map[string]int, len(pieces))
	for number, piece := range pieces {
		numbers[piece] = number
	}
	return numbers
})

// appendTokens appends the tokens of a text. Long numbers and runs of marks are shortened, since they say little.
func appendTokens(tokens []int, text string) []int {
	const (
		maxDigits = 4
		maxMarks  = 3
	)
	marks := 0
	eachWord(text, func(word string, kind wordKind) {
		marks++
		if kind != mark {
			marks = 0
		}
		if kind == digits {
			word = word[:min(len(word), maxDigits)]
		}
		if marks <= maxMarks {
			tokens = appendPieces(tokens, word)
		}
	})
	return tokens
}

// appendPieces appends the pieces of one word, each as long as the vocabulary allows.
func appendPieces(tokens []int, word string) []int {
	const longestPiece = 18
	rest := []rune(strings.Map(withoutAccent, norm.NFD.String(strings.ToLower(word))))
	prefix := ""
	for len(rest) > 0 {
		token := firstSpareToken + int(rest[0])%spareTokens
		length := 1
		for tried := min(len(rest), longestPiece); tried > 0; tried-- {
			if number, isKnown := vocabulary()[prefix+string(rest[:tried])]; isKnown {
				token = number
				length = tried
				break
			}
		}
		tokens = append(tokens, token)
		rest = rest[length:]
		prefix = "##"
	}
	return tokens
}

func withoutAccent(c rune) rune {
	if unicode.Is(unicode.Mn, c) {
		return -1
	}
	return c
}
