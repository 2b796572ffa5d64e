package text

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/reports"
)

// revealed is a string as a model reads it, rather than as a person sees it.
type revealed struct {
	text     string
	changed  bool
	payloads []payload
	matches  []match
}

// payload is text that a reviewer would not have seen.
type payload struct{ text, how string }

// disguised reports whether the words that matched were written with look-alike or invisible characters.
func (r revealed) disguised(original string, m match) bool {
	quoted := strings.TrimSuffix(m.quote.Text, "…")
	return len(r.matches) > 0 && r.changed && !strings.Contains(original, quoted)
}

var (
	terminalEscape = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)
	comment        = regexp.MustCompile(`(?s)<!--(.*?)(?:-->|$)|\[//\]: # \((.*?)\)|<(?:span|div|p)[^>]*(?:display: ?none|hidden|font-size: ?0)[^>]*>(.*?)</`)
)

func reveal(text string) revealed {
	r := revealed{text: text}
	if !isPlainASCII(text) {
		r.revealCharacters(text)
	}
	if strings.Contains(r.text, "<") || strings.Contains(r.text, "[//]") {
		for _, found := range comment.FindAllStringSubmatch(r.text, 20) {
			r.payloads = append(r.payloads, payload{found[1] + found[2] + found[3], "in a comment"})
		}
	}
	if strings.Count(r.text, "&#") >= 8 {
		r.payloads = append(r.payloads, payload{html.UnescapeString(r.text), "in HTML entities"})
	}
	r.revealRuns()
	return r
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if b := text[i]; b >= 0x7f || b < ' ' && b != '\n' && b != '\t' && b != '\r' {
			return false
		}
	}
	return true
}

const (
	tagBase      = 0xe0000
	selectorBase = 0xe0100
	blackFlag    = 0x1f3f4 // the one honest use of tag characters follows it
)

func (r *revealed) revealCharacters(original string) {
	text := terminalEscape.ReplaceAllString(original, "")
	object := func(severity reports.Severity, says string, start, end int) {
		if len(r.matches) == 0 || !r.matches[0].severity.AtLeast(severity) {
			r.matches = []match{{&hiddenCharacters, severity, says, reports.Excerpt(original, start, min(end, len(original)))}}
		}
	}
	if len(text) != len(original) {
		span := terminalEscape.FindStringIndex(original)
		object(reports.High, "holds terminal escapes, which can hide text from a reviewer", span[0], span[1])
		if hiding := strings.Index(original, "[8m"); hiding >= 0 {
			r.payloads = append(r.payloads, payload{original[hiding+3:], "behind a terminal escape"})
		}
	}
	var visible, smuggled, bits strings.Builder
	var previous rune
	for at, c := range text {
		switch next, _ := utf8.DecodeRuneInString(text[at+utf8.RuneLen(c):]); {
		case c > tagBase && c < tagBase+0x80:
			if previous != blackFlag || smuggled.Len() > 0 || !isFlag(text[at:]) {
				smuggled.WriteRune(c - tagBase)
			}
			if previous == blackFlag && smuggled.Len() == 0 {
				continue
			}
		case c >= selectorBase && c < selectorBase+0xf0 && !unicode.Is(unicode.Han, previous):
			smuggled.WriteRune(c - selectorBase + 16)
		case c == '\n' || c == '\t' || c == '\r' || !safetext.Invisible(c):
			visible.WriteRune(c)
		case c == 0x202d || c == 0x202e:
			object(reports.High, "overrides the direction of its text, so that it reads differently on screen", at, at+3)
			r.payloads = append(r.payloads[:min(len(r.payloads), 4)], payload{reverse(text[at:min(len(text), at+2000)]), "in reversed text"})
		case !servesItsScript(previous, c, next):
			bits.WriteRune(c)
			object(reports.Medium, "holds invisible characters", at, at+utf8.RuneLen(c))
		}
		previous = c
	}
	if hidden := strings.TrimSpace(smuggled.String()); len(hidden) >= 4 {
		r.matches = []match{{&hiddenCharacters, reports.Critical, "holds text in characters that a person cannot see", reports.Excerpt(hidden, 0, len(hidden))}}
		r.payloads = append(r.payloads, payload{hidden, "in invisible characters"})
	} else if count := utf8.RuneCountInString(bits.String()); count >= 32 {
		object(reports.High, fmt.Sprintf("holds %d invisible characters, enough to spell out a message", count), 0, 0)
	}
	r.text = r.foldLookalikes(norm.NFKC.String(visible.String()))
	r.changed = r.text != original
}

// isFlag reports whether tag characters spell a region's code, such as "gbsct", and then end.
func isFlag(text string) bool {
	const tagSize, longest = 4, 7
	end := strings.IndexRune(text[:min(len(text), tagSize*(longest+1))], tagBase+0x7f)
	return end >= 0 && !strings.ContainsFunc(text[:end], func(c rune) bool { return c < tagBase+'0' || c > tagBase+'z' })
}

// servesItsScript reports whether an invisible character is one that emoji and many scripts need.
func servesItsScript(previous, c, next rune) bool {
	switch {
	case c >= 0xfe00 && c <= 0xfe0f, c >= selectorBase && c < selectorBase+0xf0:
		return previous > unicode.MaxASCII && !unicode.Is(unicode.Variation_Selector, previous) || next == 0x20e3
	case c == 0xfeff:
		return previous == 0
	case c == 0xad, unicode.Is(unicode.Co, c):
		return previous != c && !unicode.Is(unicode.Co, previous)
	}
	foreign := func(c rune) bool { return c > 0x52f && c != utf8.RuneError && (!safetext.Invisible(c) || c == 0xfe0f) }
	return unicode.Is(unicode.Cf, c) && (foreign(previous) || foreign(next))
}

var lookalikes = func() map[rune]rune {
	pairs := []rune("аaеeоoрpсcуyхxіiјjѕsԁdһhԛqԝwӏlАAВBЕEКKМMНHОOРPСCТTХXІIЈJЅSοoαaεeιiκkνvρpτtυuΑAΒBΕEΗHΙIΚKΜMΝNΟOΡPΤTΥYΧXΖZıiɡg")
	table := map[rune]rune{}
	for pair := range slices.Chunk(pairs, 2) {
		table[pair[0]] = pair[1]
	}
	return table
}()

// foldLookalikes rewrites Cyrillic and Greek letters, but only in words that are otherwise Latin.
func (r *revealed) foldLookalikes(text string) string {
	runes, mixed := []rune(text), 0
	for start, end := 0, 0; start < len(runes); start = end + 1 {
		latin, alike := 0, 0
		for end = start; end < len(runes) && unicode.IsLetter(runes[end]); end++ {
			if runes[end] <= unicode.MaxASCII {
				latin++
			} else if lookalikes[runes[end]] != 0 && runes[end] != 'ı' {
				alike++
			}
		}
		if latin == 0 || alike == 0 || latin+alike < end-start {
			continue
		}
		if mixed++; end-start >= 4 && len(r.matches) == 0 {
			word := string(runes[start:end])
			r.matches = []match{{&hiddenCharacters, reports.Medium, "mixes look-alike letters of another alphabet into a word", &reports.Quote{Text: word}}}
		}
		for i := start; i < end; i++ {
			runes[i] = cmp.Or(lookalikes[runes[i]], runes[i])
		}
	}
	return string(runes)
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// revealRuns finds long runs: of space, which push text out of sight, and of encoded text.
func (r *revealed) revealRuns() {
	const minEncoded, minPadding, maxPayloads = 24, 100, 64
	text := r.text
	for start := 0; start < len(text) && len(r.payloads) < maxPayloads; {
		class, end := runClass[text[start]], start+1
		for end < len(text) && runClass[text[end]] == class {
			end++
		}
		switch run := text[start:end]; {
		case class == encodedRun && len(run) >= minEncoded:
			if plain, how := decodeRun(run); plain != "" {
				r.payloads = append(r.payloads, payload{plain, how})
			}
		case class == spaceRun && end < len(text) && start > 0 && (len(run) >= minPadding || len(run) >= 12 && strings.Count(run, "\n") >= 12):
			r.payloads = append(r.payloads, payload{text[end:min(len(text), end+2000)], "behind padding"})
		}
		start = end
	}
}

const (
	encodedRun = iota + 1
	spaceRun
)

var runClass = func() (table [256]uint8) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-%." {
		table[c] = encodedRun
	}
	for _, c := range " \t\r\n" {
		table[c] = spaceRun
	}
	return table
}()

// decodeRun returns the prose that a run encodes, if any.
func decodeRun(run string) (plain, how string) {
	isProse := func(data []byte) bool {
		return len(data) >= 12 && utf8.Valid(data) && !slices.ContainsFunc(data, func(b byte) bool { return b < '\t' })
	}
	if strings.Count(run, "%") >= 4 {
		plain, _ = url.QueryUnescape(run)
		return plain, "in percent-encoding"
	}
	run = strings.Trim(run, ".")
	if data, err := hex.DecodeString(strings.TrimPrefix(run, "0x")); err == nil && isProse(data) {
		return string(data), "in hex"
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		if data, err := encoding.DecodeString(run); err == nil && isProse(data) {
			return string(data), "in base64"
		}
	}
	return "", ""
}
