package text

import (
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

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
	return extent{u.originOffset(e.start), u.originOffset(e.end)}
}

func (u *unmasked) originOffset(at int) int {
	next := sort.Search(len(u.shifts), func(i int) bool { return u.shifts[i].at > at })
	if next == 0 {
		return at
	}
	latest := u.shifts[next-1]
	origin := latest.origin + at - latest.at
	if next < len(u.shifts) { // a character may unfold into more bytes than it had
		origin = min(origin, u.shifts[next].origin)
	}
	return origin
}

// offsetOf maps an offset in the original to the unmasked text.
func (u *unmasked) offsetOf(origin int) int {
	return sort.Search(len(u.text), func(at int) bool { return u.originOffset(at) >= origin })
}

// unmasker builds an unmasked string. It copies nothing until something has to be replaced.
type unmasker struct {
	unmasked
	original string
	out      []byte
	copied   int // how much of the original is in out

	smuggled []byte   // what invisible characters spell out
	carriers []extent // the runs of those characters
	stray    []extent // the runs of other invisible characters that have no honest use
}

// unmask takes out what is invisible and gives every letter its plain form. It notes what was hidden, and how.
func unmask(original string) unmasked {
	u := unmasker{original: original}
	i := plainEnd(original, 0)
	for i < len(original) {
		i = plainEnd(original, u.character(i))
	}
	u.text = original
	if u.copied > 0 {
		u.text = string(append(u.out, original[u.copied:]...))
	}
	u.reportSmuggled()
	u.reportStray()
	return u.unmasked
}

// plainBytes are printable ASCII and ordinary white space.
var plainBytes = func() byteSet {
	set := byteSetOf("\n\t\r")
	for b := ' '; b <= '~'; b++ {
		set[b] = true
	}
	return set
}()

// plainEnd returns the end of the plainBytes at i.
func plainEnd(text string, i int) int {
	for i < len(text) && plainBytes[text[i]] {
		i++
	}
	return i
}

// replace puts other text in place of original[start:end]. Calls must go from left to right.
func (u *unmasker) replace(start, end int, with string) {
	if u.out == nil {
		u.out = make([]byte, 0, len(u.original))
	}
	u.out = append(u.out, u.original[u.copied:start]...)
	u.out = append(u.out, with...)
	u.copied = end
	if len(with) != end-start {
		u.shifts = append(u.shifts, shift{at: len(u.out), origin: end})
	}
}

// report adds a match of the rule hidden-characters.
func (u *unmasker) report(severity reports.Severity, message string, at extent) {
	found := match{rule: &hiddenCharacters, severity: severity, message: message, evidence: at, passage: at}
	u.matches = append(u.matches, found)
}

func (u *unmasker) addPayload(text, how string, at extent) {
	u.payloads = append(u.payloads, payload{text: text, how: how, at: at})
}

// character deals with the character at i, which is not plain ASCII, and returns where to go on.
func (u *unmasker) character(i int) int {
	c, size := utf8.DecodeRuneInString(u.original[i:])
	end := i + size
	switch {
	case isUnspaced(c) && c != hangulFiller:
		return end
	case c == blackFlag:
		return u.flagTags(end)
	case c == escape || c == controlSequenceIntroducer:
		return u.terminalEscape(i, end)
	case isInvisible(c):
		u.invisible(c, extent{i, end})
		return end
	}
	if runEnd := u.lookalikeRun(i); runEnd > i {
		return runEnd
	}
	if plain, differs := fold(c); differs {
		if c < latinEnd && unicode.IsLetter(c) {
			u.accented = true
		}
		u.replace(i, end, plain)
	}
	return end
}

// terminalEscape matches a control sequence such as ESC [31m, or a command such as ESC ]0;title BEL.
var terminalEscape = regexp.MustCompile(`^(?:(?:\x1b\[|\x{9b})[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))`)

// terminalEscape takes out the escape sequence whose first character is original[start:end], and returns its end.
func (u *unmasker) terminalEscape(start, end int) int {
	const longest = 512
	sequence := terminalEscape.FindString(u.original[start:min(len(u.original), start+longest)])
	end = max(end, start+len(sequence))
	u.report(reports.High, "holds terminal escapes, which can hide text from a reviewer", extent{start, end})
	switch {
	case strings.HasPrefix(sequence, "\x1b]"):
		u.addPayload(sequence[2:], "in a terminal escape", extent{start, end})
	case strings.HasSuffix(sequence, "[8m"): // it conceals the text that follows
		hidden, _, _ := strings.Cut(u.original[end:], "\x1b[")
		u.addPayload(hidden, "behind a terminal escape", extent{start, end + len(hidden)})
	}
	u.replace(start, end, "")
	return end
}
