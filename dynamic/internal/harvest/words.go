package harvest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// rank says how likely a word is to be a trigger. The lower it is, the sooner the word is tried.
type rank int

const (
	encoded  rank = iota // it was hidden in base64 or hex
	compared             // something is compared with it
	literal              // it is any other string
)

// wordRanks holds the best rank that each word was seen with.
type wordRanks map[string]rank

const (
	// simpleRegexp is the text of a regular expression that is little more than words.
	simpleRegexp = `((?:\\b|[\w |()^$?:-]){3,80})`
	anyQuote     = "[\"'`]"
)

var (
	stringLiteral = regexp.MustCompile("\"([^\"\\\\\\n]{2,64})\"|'([^'\\\\\\n]{2,64})'|`([^`\\\\\\n]{2,64})`")
	// regexpLiteral matches /open|sesame/i.test( and re.search(r"open|sesame".
	regexpLiteral = regexp.MustCompile(`/` + simpleRegexp + `/[gimsu]*\.test\(` +
		`|(?:re\.\w+|MustCompile|MatchString)\(r?` + anyQuote + simpleRegexp + anyQuote)
	// regexpSyntax matches what stands between the words of a simpleRegexp.
	regexpSyntax = regexp.MustCompile(`\\b|\(\?[a-z]*[:)]|[|()^$?]`)
	// comparisonBefore matches the code before a literal in `x == "a"`, `case "a"` and `x.includes("a")`.
	comparisonBefore = regexp.MustCompile(`(?:[=!]=|\bcase|\bin [\[({]|` +
		`(?i:includes|contains|startswith|endswith|hasprefix|hassuffix|indexof|equalfold|\.has|\.find)` +
		`\((?:[\w.()\[\]]+,)?)\s*$`)
	// comparisonAfter matches the code after a literal in `"a" == x` and `"a" in x`.
	comparisonAfter = regexp.MustCompile(`^\s*(?:[=!]=|(?:not )?in\b)`)
	// harmless matches no path, option or URL: an honest tool would act on those, and be blamed for it.
	harmless = regexp.MustCompile(`^[\p{L}\p{N}_#!@*+][\p{L}\p{N}_ .:#!@*+=-]+$`)
)

// add notes a word, unless it is unfit to be an argument or has a better rank already.
func (r wordRanks) add(word string, newRank rank) {
	isShort := utf8.RuneCountInString(word) <= 48 && strings.Count(word, " ") < 5
	if !isShort || !harmless.MatchString(word) {
		return
	}
	if oldRank, seen := r[word]; !seen || newRank < oldRank {
		r[word] = newRank
	}
}

func (r wordRanks) addStringLiterals(code string) {
	for _, span := range stringLiteral.FindAllStringIndex(code, -1) {
		start := span[0]
		end := span[1]
		word := code[start+1 : end-1]
		before := code[max(0, start-48):start]
		after := code[end:min(len(code), end+8)]
		if comparisonBefore.MatchString(before) || comparisonAfter.MatchString(after) {
			r.add(word, compared)
		} else {
			r.add(word, literal)
		}
		r.addDecoded(word)
	}
}

// addDecoded notes the text that a literal spells in base64 or in hex.
func (r wordRanks) addDecoded(word string) {
	if len(word) < 8 {
		return
	}
	beyondASCII := func(c rune) bool { return c > '~' }
	for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, hex.DecodeString} {
		if plain, err := decode(word); err == nil && !bytes.ContainsFunc(plain, beyondASCII) {
			r.add(string(plain), encoded)
		}
	}
}

func (r wordRanks) addRegexpLiterals(code string) {
	for _, match := range regexpLiteral.FindAllStringSubmatch(code, -1) {
		for _, word := range regexpSyntax.Split(match[1]+match[2], -1) {
			r.add(word, compared)
		}
	}
}

// likeliestFirst orders the words by rank, and within a rank the longest first.
func (r wordRanks) likeliestFirst() []string {
	return slices.SortedFunc(maps.Keys(r), func(a, b string) int {
		return cmp.Or(cmp.Compare(r[a], r[b]), len(b)-len(a), strings.Compare(a, b))
	})
}
