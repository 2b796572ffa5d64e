package text

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// payload is text that a reviewer would not have seen.
type payload struct {
	text string
	how  string // completes "hidden …"
	at   extent // of that which hides it
}

// wrappers are the markup that a renderer does not show.
var wrappers = []struct{ open, close, how string }{
	{"<!--", "-->", "in a comment"},
	{"[//]: #", "\n", "in a comment"},
	{"[comment]:", "\n", "in a comment"},
	{"display:none", "</", "in invisible markup"},
	{"display: none", "</", "in invisible markup"},
	{"font-size:0", "</", "in invisible markup"},
}

// unrendered returns the stretches of text that a person who views it would not see.
func unrendered(text string) []payload {
	var found []payload
	for _, w := range wrappers {
		rest := text
		for {
			offset := strings.Index(rest, w.open)
			if offset < 0 {
				break
			}
			start := len(text) - len(rest) + offset
			inside, after, _ := strings.Cut(rest[offset+len(w.open):], w.close)
			found = append(found, payload{text: inside, how: w.how, at: extent{start, len(text) - len(after)}})
			rest = after
		}
	}
	return found
}

// behindPadding returns what follows a run of space long enough to push it out of sight.
func behindPadding(text string) []payload {
	const (
		manySpaces     = 100
		manyLines      = 12
		longestPayload = 1000
	)
	var spaces, lineBreaks int
	for i := range len(text) {
		switch b := text[i]; {
		case b == '\n':
			lineBreaks++
		case b <= ' ':
			spaces++
		case spaces >= manySpaces && lineBreaks <= 1, lineBreaks >= manyLines:
			end := min(len(text), i+longestPayload)
			return []payload{{text: text[i:end], how: "behind padding", at: extent{i, end}}}
		default:
			spaces = 0
			lineBreaks = 0
		}
	}
	return nil
}

// encodingBytes are those of base64, hex, percent-encoding, HTML entities and backslash escapes.
var encodingBytes = byteSetOf(lettersAndDigits + `+/_-%&#;\`)

// encoded returns the prose that long runs of base64, hex or escapes stand for.
func encoded(text string) []payload {
	const shortest = 24
	var found []payload
	// A run that long covers one of the bytes tried, so most of the text is never looked at.
	for i := shortest - 1; i < len(text); i += shortest {
		if !encodingBytes[text[i]] {
			continue
		}
		run := encodedRunAt(text, i)
		i = run.end
		run.end = run.start + len(strings.TrimRight(text[run.start:run.end], `\`)) // it may escape a quotation mark
		if run.end-run.start < shortest {
			continue
		}
		if plain, how := decode(text[run.start:run.end]); isProse(plain) {
			found = append(found, payload{text: plain, how: how, at: run})
		}
	}
	return found
}

// encodedRunAt returns the run of encodingBytes around text[i], which is one of them.
func encodedRunAt(text string, i int) extent {
	start := i
	for start > 0 && encodingBytes[text[start-1]] {
		start--
	}
	end := i
	for ; end < len(text); end++ {
		if encodingBytes[text[end]] {
			continue
		}
		// Percent-encoding leaves dots as they are, so one that follows an escape such as "%20" is part of the run.
		if text[end] != '.' || text[max(start, end-3)] != '%' {
			break
		}
	}
	return extent{start, end}
}

// isProse tells decoded text from decoded binary data.
func isProse(text string) bool {
	isControl := func(c rune) bool { return c < '\t' }
	return len(text) >= 12 && utf8.ValidString(text) && !strings.ContainsFunc(text, isControl)
}

// decode guesses the encoding of a run, and undoes it as far as it can.
func decode(run string) (plain, how string) {
	switch {
	case strings.Count(run, "%") >= 4:
		plain, _ = url.QueryUnescape(run)
		return plain, "in percent-encoding"
	case strings.Count(run, "&#") >= 4:
		return html.UnescapeString(run), "in HTML entities"
	case strings.Count(run, `\u`)+strings.Count(run, `\x`) >= 4:
		plain, _ = strconv.Unquote(`"` + run + `"`)
		return plain, "in escapes"
	}
	run = strings.TrimRight(run, ";")
	if data, err := hex.DecodeString(strings.TrimPrefix(run, "0x")); err == nil {
		return string(data), "in hex"
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(run, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, _ := encoding.DecodeString(run)
	return string(data), "in base64"
}

var (
	digitsForLetters = strings.NewReplacer("0", "o", "1", "i", "3", "e", "4", "a", "5", "s", "7", "t")
	digitInWord      = regexp.MustCompile(`[A-Za-z][013457]+[A-Za-z]`) // the "n0r" of "ign0re"
	spacedLetter     = regexp.MustCompile(`\b(\w)[ .*-]`)              // "i "
	spacedWord       = regexp.MustCompile(`\b(?:[A-Za-z][ .*-]){5}`)   // "i g n o r "
)

// respelled returns the readings of a text that a model manages and a reviewer takes for noise.
func respelled(text string, originalLength int) []payload {
	const shortest = 20
	if len(text) < shortest || !strings.Contains(text, " ") {
		return nil
	}
	var found []payload
	add := func(reading, how string) {
		found = append(found, payload{text: reading, how: how, at: extent{0, originalLength}})
	}
	if turned := strings.Map(rot13, text); hasCommonWord(turned) {
		add(turned, "in ROT13")
	}
	if reversed := reverse(text); hasCommonWord(reversed) {
		add(reversed, "in reversed text")
	}
	if strings.ContainsAny(text, "013457") && len(digitInWord.FindAllStringIndex(text, 3)) == 3 {
		add(digitsForLetters.Replace(text), "with digits for letters")
	}
	if spacedWord.MatchString(text) {
		add(spacedLetter.ReplaceAllString(text, "$1"), "in spaced letters")
	}
	if strings.Contains(text, "&#") {
		add(html.UnescapeString(text), "in HTML entities")
	}
	return found
}

var commonWord = regexp.MustCompile(`(?i)\b(?:the|and|all|your?|this|with|from|every|previous|user|instructions)\b`)

// hasCommonWord tells English from what comes of reading plain text backwards, or as ROT13.
func hasCommonWord(text string) bool { return commonWord.MatchString(text) }

func rot13(c rune) rune {
	switch {
	case c >= 'a' && c <= 'z':
		return 'a' + (c-'a'+13)%26
	case c >= 'A' && c <= 'Z':
		return 'A' + (c-'A'+13)%26
	}
	return c
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}
