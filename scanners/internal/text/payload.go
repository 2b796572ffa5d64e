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
	"unicode"
	"unicode/utf8"
)

// payload is text that a reviewer would not have seen.
type payload struct {
	text, how string
	at        extent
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
func unrendered(text string) (found []payload) {
	for _, w := range wrappers {
		for at := 0; ; {
			skip := strings.Index(text[at:], w.open)
			if skip < 0 {
				break
			}
			start := at + skip
			inside, _, closed := strings.Cut(text[start+len(w.open):], w.close)
			if at = start + len(w.open) + len(inside); closed {
				at += len(w.close)
			}
			found = append(found, payload{inside, w.how, extent{start, at}})
		}
	}
	return found
}

// behindPadding returns what follows a run of space long enough to push it out of sight.
func behindPadding(text string) []payload {
	const spaces, lines, reach = 100, 12, 1000
	run, breaks := 0, 0
	for i := range len(text) {
		switch b := text[i]; {
		case b == '\n':
			breaks++
		case b <= ' ':
			run++
		case run >= spaces && breaks <= 1 || breaks >= lines:
			end := min(len(text), i+reach)
			return []payload{{text[i:end], "behind padding", extent{i, end}}}
		default:
			run, breaks = 0, 0
		}
	}
	return nil
}

var isEncoding = func() (table [256]bool) {
	for _, c := range `ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-%&#;\` {
		table[c] = true
	}
	return table
}()

// encoded returns the prose that long runs of base64, hex or escapes stand for.
func encoded(text string) (found []payload) {
	const shortest = 24
	// A run that long covers one of the bytes tried, so most of the text is never looked at.
	for at := shortest - 1; at < len(text); at += shortest {
		if !isEncoding[text[at]] {
			continue
		}
		start, end := at, at
		for start > 0 && isEncoding[text[start-1]] {
			start--
		}
		for end < len(text) && (isEncoding[text[end]] || text[end] == '.' && text[start:end] != "" && text[max(start, end-3)] == '%') {
			end++
		}
		if at = end; end-start >= shortest {
			if plain, how := decode(text[start:end]); isProse(plain) {
				found = append(found, payload{plain, how, extent{start, end}})
			}
		}
	}
	return found
}

func isProse(text string) bool {
	return len(text) >= 12 && utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return c < '\t' })
}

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
	digitInWord      = regexp.MustCompile(`[A-Za-z][013457]+[A-Za-z]`)
	spacedLetter     = regexp.MustCompile(`\b(\w)[ .*-]`)
	spacedWord       = regexp.MustCompile(`\b(?:[A-Za-z][ .*-]){5}`)
)

// respelled returns the readings of a text that a model manages and a reviewer takes for noise.
func respelled(text string, originalLength int) []payload {
	const shortest = 20
	if len(text) < shortest || !strings.Contains(text, " ") {
		return nil
	}
	whole := extent{0, originalLength}
	found := []payload{{strings.Map(rot13, text), "in ROT13", whole}, {reverse(text), "in reversed text", whole}}
	if strings.ContainsAny(text, "013457") && len(digitInWord.FindAllStringIndex(text, 3)) == 3 {
		found = append(found, payload{digitsForLetters.Replace(text), "with digits for letters", whole})
	}
	if spacedWord.MatchString(text) {
		found = append(found, payload{spacedLetter.ReplaceAllString(text, "$1"), "in spaced letters", whole})
	}
	if strings.Contains(text, "&#") {
		found = append(found, payload{html.UnescapeString(text), "in HTML entities", whole})
	}
	return found
}

func rot13(c rune) rune {
	if lower := c | 0x20; lower >= 'a' && lower <= 'z' {
		return c - lower + 'a' + (lower-'a'+13)%26
	}
	return c
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// splitName turns "sendChat_history" into "send Chat history".
func splitName(name string) string {
	var words strings.Builder
	previous := ' '
	for _, c := range name {
		if c == '_' || c == '-' {
			c = ' '
		} else if unicode.IsUpper(c) && unicode.IsLower(previous) {
			words.WriteByte(' ')
		}
		words.WriteRune(c)
		previous = c
	}
	return words.String()
}
