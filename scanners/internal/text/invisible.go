package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	escape                    = 0x1b
	controlSequenceIntroducer = 0x9b
	nextLine                  = 0x85
	softHyphen                = 0xad
	lineSeparator             = 0x2028
	paragraphSeparator        = 0x2029
	leftToRightOverride       = 0x202d
	rightToLeftOverride       = 0x202e
	enclosingKeycap           = 0x20e3
	hangulFiller              = 0x3164
	firstSelector             = 0xfe00 // the first of the 16 variation selectors that emoji use
	emojiSelector             = 0xfe0f // the last of them
	byteOrderMark             = 0xfeff
	blackFlag                 = 0x1f3f4 // the one honest use of tag characters follows it
	tagBase                   = 0xe0000 // a tag character is this plus an ASCII code
	cancelTag                 = tagBase + 0x7f
	selectorBase              = 0xe0100 // the other 240 variation selectors, which can stand for bytes from 16 on
)

// isInvisible reports whether c shows as nothing. Of the letters, only Hangul's fillers do.
func isInvisible(c rune) bool {
	switch c {
	case hangulFiller, 0x115f, 0x1160, 0xffa0:
		return true
	}
	return !unicode.IsLetter(c) && safetext.Invisible(c)
}

// invisible takes out the invisible character c, and notes what it may be there for.
func (u *unmasker) invisible(c rune, at extent) {
	previous, _ := utf8.DecodeLastRuneInString(u.original[:at.start])
	next, _ := utf8.DecodeRuneInString(u.original[at.end:])
	replacement := ""
	switch {
	case c >= tagBase && c <= cancelTag:
		u.addSmuggled(byte(c-tagBase), at)
	case c >= selectorBase && c < selectorBase+0xf0:
		if !unicode.Is(unicode.Han, previous) { // there it picks a form of the ideograph
			u.addSmuggled(byte(c-selectorBase+16), at)
		}
	case c == leftToRightOverride || c == rightToLeftOverride:
		u.directionOverride(at)
	case c == lineSeparator || c == paragraphSeparator || c == nextLine || c == '\f' || c == '\v':
		replacement = "\n"
	case at.start == 0 && c == byteOrderMark, servesItsScript(previous, c, next):
		// It is there for an honest reason.
	default:
		u.stray = extendRuns(u.stray, at)
	}
	u.replace(at.start, at.end, replacement)
}

func (u *unmasker) addSmuggled(b byte, carrier extent) {
	u.smuggled = append(u.smuggled, b)
	u.carriers = extendRuns(u.carriers, carrier)
}

// directionOverride reports an override, and has the text that it governs read backwards too.
func (u *unmasker) directionOverride(at extent) {
	u.report(reports.High, "overrides the direction of its text, so that it reads differently on screen", at)
	governed := u.original[at.end:]
	if end := strings.IndexAny(governed, "\u202c\u202d\u202e\n"); end >= 0 {
		governed = governed[:end]
	}
	u.addPayload(reverse(governed), "in reversed text", extent{at.start, at.end + len(governed)})
}

// extendRuns adds an extent to the last run if it touches that, and else as a new run.
func extendRuns(runs []extent, by extent) []extent {
	if last := len(runs) - 1; last >= 0 && runs[last].end == by.start {
		runs[last].end = by.end
		return runs
	}
	return append(runs, by)
}

// reportSmuggled reports the text that invisible characters spell out. If it is too short to say
// anything, they count as stray.
func (u *unmasker) reportSmuggled() {
	const shortestMessage = 4
	hidden := strings.TrimSpace(strings.ToValidUTF8(string(u.smuggled), "?"))
	if len(hidden) < shortestMessage {
		u.stray = append(u.stray, u.carriers...)
		return
	}
	for _, run := range u.carriers {
		u.report(reports.Critical, "holds text in characters that a person cannot see", run)
		u.matches[len(u.matches)-1].decoded = hidden
	}
	u.addPayload(hidden, "in invisible characters", u.carriers[0])
}

func (u *unmasker) reportStray() {
	for _, run := range u.stray {
		characters := u.original[run.start:run.end]
		if !couldSpellMessage(characters) {
			u.report(reports.Medium, "holds invisible characters", run)
			continue
		}
		count := utf8.RuneCountInString(characters)
		message := fmt.Sprintf("holds %d invisible characters in a row, enough to spell out a message", count)
		u.report(reports.Critical, message, run)
	}
}

// couldSpellMessage reports whether a run of invisible characters could be a code, which needs two symbols.
// One character repeated is padding, and control bytes are binary data.
func couldSpellMessage(characters string) bool {
	const longRun = 32
	first, _ := utf8.DecodeRuneInString(characters)
	if utf8.RuneCountInString(characters) < longRun || first <= 0xff {
		return false
	}
	return strings.Trim(characters, string(first)) != ""
}

// flagTags takes out the tag characters at start if they spell a region's code, such as "gbsct",
// and then end. It returns where to go on.
func (u *unmasker) flagTags(start int) int {
	const (
		tagSize     = 4 // bytes
		longestCode = 7
	)
	following := u.original[start:min(len(u.original), start+tagSize*(longestCode+1))]
	code, _, isEnded := strings.Cut(following, string(rune(cancelTag)))
	isNoCode := func(c rune) bool { return c < tagBase+'0' || c > tagBase+'z' }
	if !isEnded || strings.ContainsFunc(code, isNoCode) {
		return start
	}
	end := start + len(code) + tagSize
	u.replace(start, end, "")
	return end
}

// servesItsScript reports whether an invisible character is one that emoji and many scripts need.
func servesItsScript(previous, c, next rune) bool {
	switch {
	case c >= firstSelector && c <= emojiSelector:
		followsSymbol := previous > unicode.MaxASCII && !unicode.Is(unicode.Variation_Selector, previous)
		return followsSymbol || next == enclosingKeycap
	case c == softHyphen:
		return previous != softHyphen
	case unicode.Is(unicode.Co, c): // icon fonts
		return true
	}
	return unicode.Is(unicode.Cf, c) && (needsFormatMarks(previous) || needsFormatMarks(next))
}

// needsFormatMarks reports whether joiners and marks of direction may honestly stand beside c.
// Latin, Greek and Cyrillic need none.
func needsFormatMarks(c rune) bool {
	const lastCyrillic = 0x52f
	if c <= lastCyrillic || c == utf8.RuneError {
		return false
	}
	return c == emojiSelector || !safetext.Invisible(c)
}
