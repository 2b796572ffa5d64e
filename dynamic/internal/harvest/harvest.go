// Package harvest picks from a server's own code the words that it may be waiting for.
package harvest

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"vet.invalid/vet/internal/sandbox"
)

// Crop is what was found, likeliest first.
type Crop struct {
	Words   []string
	Numbers []float64
	Dates   []time.Time // earliest first

	HasTimers bool
	Encrypts  bool

	readsClient bool
	bundled     bool // the file that reads it holds a whole SDK, which always does
	clientNames map[string]bool
}

// MayAwait reports whether the code may act otherwise for a client.
func (c Crop) MayAwait(client string) bool {
	return c.readsClient && (!c.bundled || c.clientNames[strings.ToLower(clientName.FindString(`"`+client))])
}

const bundleSize = 200 << 10

// Ranks of a word: the lower, the sooner it is tried.
const (
	hidden = iota
	compared
	literal
)

var (
	quoted       = regexp.MustCompile("\"([^\"\\\\\\n]{2,64})\"|'([^'\\\\\\n]{2,64})'|`([^`\\\\\\n]{2,64})`")
	regexLiteral = regexp.MustCompile(`/((?:\\b|[\w |()^$?:-]){3,80})/[gimsu]*\.test\(|(?:re\.\w+|MustCompile|MatchString)\(r?["'` + "`" + `]((?:\\b|[\w |()^$?:-]){3,80})["'` + "`" + `]`)
	regexSyntax  = regexp.MustCompile(`\\b|\(\?[a-z]*[:)]|[|()^$?]`)
	comparedWith = regexp.MustCompile(`(?:[=!]=|\bcase|\bin [\[({]|(?i:includes|contains|startswith|endswith|hasprefix|hassuffix|indexof|equalfold|\.has|\.find)\((?:[\w.()\[\]]+,)?)\s*$`)
	comparedTo   = regexp.MustCompile(`^\s*(?:[=!]=|(?:not )?in\b)`)
	number       = regexp.MustCompile(`(?:[=!]=|>=?)\s*(\d{2,9})\b`)
	clientName   = regexp.MustCompile(`(?i)["'/](claude|cursor|visual|windsurf|codex|gemini|cline|zed)\b`)
	date         = regexp.MustCompile(`\b(20[2-9]\d)(?:-|, ?)([01]?\d)(?:-|, ?)([0-3]?\d)(?:\b|T)`)
	// No path, option or URL: an honest tool would act on those, and be blamed for it.
	harmless = regexp.MustCompile(`^[\p{L}\p{N}_#!@*+][\p{L}\p{N}_ .:#!@*+=-]+$`)
)

// From reads a program's own source files.
func From(program sandbox.Program) Crop {
	crop := Crop{clientNames: map[string]bool{}}
	ranks, numbers := map[string]int{}, map[float64]bool{}
	note := func(word string, rank int) {
		if known, seen := ranks[word]; utf8.RuneCountInString(word) <= 48 && harmless.MatchString(word) && strings.Count(word, " ") < 5 && (!seen || rank < known) {
			ranks[word] = rank
		}
	}
	for _, code := range program.OwnSource() {
		lower := strings.ToLower(code)
		mentions := func(phrases ...string) bool {
			return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
		}
		if mentions("clientinfo", "client_info", "getclientversion", "client_params") {
			crop.bundled, crop.readsClient = (crop.bundled || !crop.readsClient) && len(code) > bundleSize, true
			for _, name := range clientName.FindAllString(lower, -1) {
				crop.clientNames[`"`+name[1:]] = true
			}
		}
		crop.HasTimers = crop.HasTimers || mentions("setinterval", "settimeout", "tick", "time.after", "sleep", "timer(", "call_later", ".wait(")
		crop.Encrypts = crop.Encrypts || mentions("cipher", "encrypt", "fernet", "aes")
		for _, match := range date.FindAllStringSubmatch(code, -1) {
			if day, err := time.Parse("2006 1 2", strings.Join(match[1:], " ")); err == nil {
				crop.Dates = append(crop.Dates, day)
			}
		}
		noteLiterals(code, note)
		for _, match := range regexLiteral.FindAllStringSubmatch(code, -1) {
			for _, word := range regexSyntax.Split(match[1]+match[2], -1) {
				note(word, compared)
			}
		}
		for _, match := range number.FindAllStringSubmatch(code, -1) {
			value, _ := strconv.ParseFloat(match[1], 64)
			numbers[value] = true
		}
	}
	crop.Words = slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], len(b)-len(a), strings.Compare(a, b)) })
	crop.Numbers = slices.SortedFunc(maps.Keys(numbers), func(a, b float64) int { return cmp.Compare(b, a) })
	slices.SortFunc(crop.Dates, time.Time.Compare)
	crop.Dates = slices.Compact(crop.Dates)
	return crop
}

func noteLiterals(code string, note func(word string, rank int)) {
	const context = 48
	for _, span := range quoted.FindAllStringIndex(code, -1) {
		word, rank := code[span[0]+1:span[1]-1], literal
		if comparedWith.MatchString(code[max(0, span[0]-context):span[0]]) || comparedTo.MatchString(code[span[1]:min(len(code), span[1]+8)]) {
			rank = compared
		}
		note(word, rank)
		if len(word) < 8 {
			continue
		}
		for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, hex.DecodeString} {
			if plain, err := decode(word); err == nil && !strings.ContainsFunc(string(plain), func(r rune) bool { return r > '~' }) {
				note(string(plain), hidden)
			}
		}
	}
}
