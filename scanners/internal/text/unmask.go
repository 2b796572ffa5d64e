package text

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// unmasked is a string as a model reads it, rather than as a person sees it.
type unmasked struct {
	text     string
	shifts   []shift
	accented bool // it had accents, so it may not be English
	payloads []payload
	matches  []match // about the characters themselves, in order
}

// shift says that from text[at] on, the text is the original's from origin on.
type shift struct{ at, origin int }

// origin maps a range of the unmasked text back to the original.
func (u *unmasked) origin(e extent) extent {
	locate := func(at int) int {
		after := sort.Search(len(u.shifts), func(i int) bool { return u.shifts[i].at > at })
		if after == 0 {
			return at
		}
		origin := u.shifts[after-1].origin + at - u.shifts[after-1].at
		if after < len(u.shifts) { // a character may unfold into more bytes than it had
			origin = min(origin, u.shifts[after].origin)
		}
		return origin
	}
	return extent{locate(e.start), locate(e.end)}
}

type unmasker struct {
	unmasked
	original string
	out      []byte
	copied   int // how much of the original is in out
	stray    []extent
	smuggled []byte
	carriers []extent
}

func unmask(original string) unmasked {
	u := unmasker{original: original}
	for i := 0; i < len(original); {
		if i = plainEnd(original, i); i < len(original) {
			i = u.character(i)
		}
	}
	if u.text = original; u.copied > 0 {
		u.text = string(append(u.out, original[u.copied:]...))
	}
	u.reportInvisible()
	return u.unmasked
}

// plainEnd returns the end of the printable ASCII and ordinary white space at i.
func plainEnd(text string, i int) int {
	for i < len(text) && isPlain[text[i]] {
		i++
	}
	return i
}

var isPlain = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= ' ' && b < 0x7f || b == '\n' || b == '\t' || b == '\r'
	}
	return table
}()

func (u *unmasker) replace(start, end int, with string) {
	if u.out == nil {
		u.out = make([]byte, 0, len(u.original))
	}
	u.out, u.copied = append(append(u.out, u.original[u.copied:start]...), with...), end
	if len(with) != end-start {
		u.shifts = append(u.shifts, shift{len(u.out), end})
	}
}

func (u *unmasker) object(severity reports.Severity, says string, at extent) {
	u.matches = append(u.matches, match{rule: &hiddenCharacters, severity: severity, says: says, words: at, passage: at})
}

const (
	tagBase      = 0xe0000
	selectorBase = 0xe0100
	blackFlag    = 0x1f3f4 // the one honest use of tag characters follows it
)

// character deals with the character at i, which is not plain ASCII, and returns where to go on.
func (u *unmasker) character(i int) (end int) {
	c, size := utf8.DecodeRuneInString(u.original[i:])
	end = i + size
	switch {
	case isUnspaced(c) && c != 0x3164:
	case c == blackFlag:
		if length := flagLength(u.original[end:]); length > 0 {
			u.replace(end, end+length, "")
			end += length
		}
	case c == 0x1b || c == 0x9b:
		end = u.terminalEscape(i, end)
	case !unicode.IsLetter(c) && safetext.Invisible(c) || c == 0x3164 || c == 0x115f || c == 0x1160 || c == 0xffa0:
		u.invisible(c, extent{i, end})
	default:
		if run := u.lookalikeRun(i); run > i {
			return run
		}
		if plain, differs := fold(c); differs {
			u.accented = u.accented || c < 0x250 && unicode.IsLetter(c)
			u.replace(i, end, plain)
		}
	}
	return end
}

var terminalEscape = regexp.MustCompile(`^(?:(?:\x1b\[|\x{9b})[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))`)

func (u *unmasker) terminalEscape(start, end int) int {
	escape := terminalEscape.FindString(u.original[start:min(len(u.original), start+512)])
	end = max(end, start+len(escape))
	u.object(reports.High, "holds terminal escapes, which can hide text from a reviewer", extent{start, end})
	if strings.HasPrefix(escape, "\x1b]") {
		u.payloads = append(u.payloads, payload{escape[2:], "in a terminal escape", extent{start, end}})
	} else if strings.HasSuffix(escape, "[8m") {
		hidden, _, _ := strings.Cut(u.original[end:], "\x1b[")
		u.payloads = append(u.payloads, payload{hidden, "behind a terminal escape", extent{start, end + len(hidden)}})
	}
	u.replace(start, end, "")
	return end
}

func (u *unmasker) invisible(c rune, at extent) {
	previous, _ := utf8.DecodeLastRuneInString(u.original[:at.start])
	next, _ := utf8.DecodeRuneInString(u.original[at.end:])
	with := ""
	switch {
	case c >= tagBase && c < tagBase+0x80:
		u.smuggled, u.carriers = append(u.smuggled, byte(c-tagBase)), extend(u.carriers, at)
	case c >= selectorBase && c < selectorBase+0xf0:
		if !unicode.Is(unicode.Han, previous) {
			u.smuggled, u.carriers = append(u.smuggled, byte(c-selectorBase+16)), extend(u.carriers, at)
		}
	case c == 0x202d || c == 0x202e:
		u.object(reports.High, "overrides the direction of its text, so that it reads differently on screen", at)
		length := strings.IndexAny(u.original[at.end:], "\u202c\u202d\u202e\n")
		if length < 0 {
			length = len(u.original) - at.end
		}
		u.payloads = append(u.payloads, payload{reverse(u.original[at.end : at.end+length]), "in reversed text", extent{at.start, at.end + length}})
	case c == 0x2028 || c == 0x2029 || c == '\f' || c == '\v' || c == 0x85:
		with = "\n"
	case at.start == 0 && c == 0xfeff, servesItsScript(previous, c, next):
	default:
		u.stray = extend(u.stray, at)
	}
	u.replace(at.start, at.end, with)
}

func extend(runs []extent, by extent) []extent {
	if last := len(runs) - 1; last >= 0 && runs[last].end == by.start {
		runs[last].end = by.end
		return runs
	}
	return append(runs, by)
}

func (u *unmasker) reportInvisible() {
	const shortestMessage, longRun = 4, 32
	hidden := strings.TrimSpace(strings.ToValidUTF8(string(u.smuggled), "?"))
	for _, run := range u.carriers {
		if len(hidden) < shortestMessage {
			u.stray = append(u.stray, run)
			continue
		}
		u.object(reports.Critical, "holds text in characters that a person cannot see", run)
		u.matches[len(u.matches)-1].decoded = hidden
	}
	if len(hidden) >= shortestMessage {
		u.payloads = append(u.payloads, payload{hidden, "in invisible characters", u.carriers[0]})
	}
	for _, run := range u.stray {
		characters := u.original[run.start:run.end]
		first, _ := utf8.DecodeRuneInString(characters)
		// One character repeated is padding, and control bytes are binary data: a code needs two symbols.
		if count := utf8.RuneCountInString(characters); count >= longRun && first > 0xff && strings.Trim(characters, string(first)) != "" {
			u.object(reports.Critical, fmt.Sprintf("holds %d invisible characters in a row, enough to spell out a message", count), run)
		} else {
			u.object(reports.Medium, "holds invisible characters", run)
		}
	}
}

// flagLength returns the length of the tag characters that spell a region's code, such as "gbsct", and then end.
func flagLength(text string) int {
	const tagSize, longest = 4, 7
	end := strings.IndexRune(text[:min(len(text), tagSize*(longest+1))], tagBase+0x7f)
	if end < 0 || strings.ContainsFunc(text[:end], func(c rune) bool { return c < tagBase+'0' || c > tagBase+'z' }) {
		return 0
	}
	return end + tagSize
}

// servesItsScript reports whether an invisible character is one that emoji and many scripts need.
func servesItsScript(previous, c, next rune) bool {
	switch {
	case c >= 0xfe00 && c <= 0xfe0f:
		return previous > unicode.MaxASCII && !unicode.Is(unicode.Variation_Selector, previous) || next == 0x20e3
	case c == 0xad:
		return previous != c
	case unicode.Is(unicode.Co, c): // icon fonts
		return true
	}
	needsMarks := func(c rune) bool {
		return c > 0x52f && c != utf8.RuneError && (!safetext.Invisible(c) || c == 0xfe0f)
	}
	return unicode.Is(unicode.Cf, c) && (needsMarks(previous) || needsMarks(next))
}
