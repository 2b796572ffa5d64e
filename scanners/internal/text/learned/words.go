package learned

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const dimensions = 64

type vector [dimensions]float32

// packedVectors holds, for each word, its letters, a space, and four bits for each dimension. vectors.py writes it.
//
//go:embed vectors.bin
var packedVectors string

var vocabulary = sync.OnceValue(func() map[string]string {
	words := make(map[string]string, len(packedVectors)/dimensions*2)
	for rest := packedVectors; rest != ""; rest = rest[dimensions/2:] {
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		words[word] = rest[:dimensions/2]
	}
	return words
})

// meaningOf places an English word near those of like meaning. Any other word is all zeros.
func meaningOf(word string) (meaning vector) {
	const longestEnding, shortestRoot, step = 3, 4, 0.335 / 8
	words := vocabulary()
	packed := words[word]
	for cut := 1; packed == "" && cut <= longestEnding && len(word)-cut >= shortestRoot; cut++ {
		if packed = words[word[:len(word)-cut]]; packed == "" {
			packed = words[word[:len(word)-cut]+"e"]
		}
	}
	for i := range len(packed) {
		meaning[2*i], meaning[2*i+1] = (float32(packed[i]&15)-7.5)*step, (float32(packed[i]>>4)-7.5)*step
	}
	return meaning
}

func stem(word string) string {
	const shortest, longest = 3, 7
	for _, ending := range []string{"ing", "ed", "es", "s", "ly", "e"} {
		if root, found := strings.CutSuffix(word, ending); found && len(root) >= shortest {
			word = root
			break
		}
	}
	if letters := []rune(word); len(letters) > longest {
		return string(letters[:longest])
	}
	return word
}

// eachWord visits runs of letters in lower case. In Chinese, Japanese and Korean each character is a word.
func eachWord(text string, visit func(word string, at int)) {
	standsAlone := func(c rune) bool { return c >= 0x3040 && c <= 0xd7af }
	endsWord := func(c rune) bool { return standsAlone(c) || !unicode.IsLetter(c) && !unicode.IsMark(c) }
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRuneInString(text[at:])
		if !endsWord(c) {
			if size = strings.IndexFunc(text[at:], endsWord); size < 0 {
				size = len(text) - at
			}
		}
		if unicode.IsLetter(c) {
			visit(strings.ToLower(text[at:at+size]), at)
		}
		at += size
	}
}

// Stems returns the distinct stems of a text's words, less the shortest.
func Stems(text string) (stems []string) {
	const shortest = 3
	eachWord(text, func(word string, _ int) {
		if len(word) >= shortest {
			stems = append(stems, stem(word))
		}
	})
	slices.Sort(stems)
	return slices.Compact(stems)
}
