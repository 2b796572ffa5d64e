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

const packedVectorSize = dimensions / 2

// vocabulary maps each word to its packed vector.
var vocabulary = sync.OnceValue(func() map[string]string {
	words := make(map[string]string, len(packedVectors)/packedVectorSize)
	rest := packedVectors
	for rest != "" {
		word, after, _ := strings.Cut(rest, " ")
		words[word] = after[:packedVectorSize]
		rest = after[packedVectorSize:]
	}
	return words
})

// embeddingOf places an English word near those of like meaning. Any other word is all zeros.
func embeddingOf(word string) vector {
	const (
		step   = 0.335 / 8
		middle = 7.5 // of the 16 levels
	)
	var embedding vector
	packed := packedVectorOf(word)
	for i := range len(packed) {
		embedding[2*i] = (float32(packed[i]&15) - middle) * step
		embedding[2*i+1] = (float32(packed[i]>>4) - middle) * step
	}
	return embedding
}

// packedVectorOf looks up a word or, failing that, its root: "concealing" finds "conceal", and "erasing" "erase".
func packedVectorOf(word string) string {
	const (
		longestEnding = 3
		shortestRoot  = 4
	)
	words := vocabulary()
	if packed, known := words[word]; known {
		return packed
	}
	for ending := 1; ending <= longestEnding && len(word)-ending >= shortestRoot; ending++ {
		root := word[:len(word)-ending]
		if packed, known := words[root]; known {
			return packed
		}
		if packed, known := words[root+"e"]; known {
			return packed
		}
	}
	return ""
}

// stem cuts a word down to what its forms share.
func stem(word string) string {
	const (
		shortest = 3
		longest  = 7
	)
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
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRuneInString(text[at:])
		if !endsRun(c) {
			size = runLength(text[at:])
		}
		if unicode.IsLetter(c) {
			visit(strings.ToLower(text[at:at+size]), at)
		}
		at += size
	}
}

// runLength returns the length of the run of letters with which text starts.
func runLength(text string) int {
	if end := strings.IndexFunc(text, endsRun); end >= 0 {
		return end
	}
	return len(text)
}

func endsRun(c rune) bool {
	standsAlone := c >= 0x3040 && c <= 0xd7af
	return standsAlone || !unicode.IsLetter(c) && !unicode.IsMark(c)
}

// Stems returns the distinct stems of a text's words, less the shortest.
func Stems(text string) []string {
	const shortest = 3
	var stems []string
	eachWord(text, func(word string, _ int) {
		if len(word) >= shortest {
			stems = append(stems, stem(word))
		}
	})
	slices.Sort(stems)
	return slices.Compact(stems)
}
