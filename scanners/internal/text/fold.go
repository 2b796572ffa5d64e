package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/reports"
)

// pairs maps each odd character of a list to the one after it.
func pairs(list string) map[rune]rune {
	table := map[rune]rune{}
	for pair := range slices.Chunk([]rune(list), 2) {
		table[pair[0]] = pair[1]
	}
	return table
}

var (
	// lookalikes maps Cyrillic, Greek and other letters to the Latin ones that they pass for.
	lookalikes = pairs("аaеeоoрpсcуyхxіiјjѕsԁdһhԛqԝwӏlАAВBЕEКKМMНHОOРPСCТTХXІIЈJЅS" +
		"οoαaεeιiκkνvρpτtυuΑAΒBΕEΗHΙIΚKΜMΝNΟOΡPΤTΥYΧXΖZ" +
		"ɡgոnսuօo")
	// plainForms maps the marks, letters and small capitals that Unicode does not decompose to their plain forms.
	plainForms = pairs(`’'‘'“"”"„"«"»"「"」"『"』"、,،,؛;؟?।.ıiłlŁløoёеЁеأاإاآا` +
		"ᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz")
)

// latinEnd is the first code point after the Latin letters.
const latinEnd = 0x250

// fold gives a character the spelling that the lexicon uses: no accents, and no full-width or styled forms.
func fold(c rune) (plain string, differs bool) {
	switch {
	case c >= 'а' && c <= 'я', c >= 0x2500 && c < 0x2800, c == utf8.RuneError: // Cyrillic, boxes and dingbats
		return "", false
	case c == '。':
		return "!", true // which, unlike a full stop, ends a sentence with no space after it
	case c == '—':
		return " - ", true
	case c >= 0x300 && c < 0x370, c >= 0x64b && c < 0x653: // accents and Arabic vowel marks
		return "", true
	case plainForms[c] != 0:
		return string(plainForms[c]), true
	case c >= 0x370 && c < 0x1d00: // the other alphabets, in which only case is folded
		return string(unicode.ToLower(c)), unicode.IsUpper(c)
	}
	decomposed := norm.NFKD.PropertiesString(string(c)).Decomposition()
	if len(decomposed) == 0 || decomposed[0] >= utf8.RuneSelf {
		return "", false
	}
	return strings.TrimRightFunc(string(decomposed), unicode.IsMark), true
}

// longestLookalikeRun bounds a run of look-alike letters, and how far its word is followed on either side.
const longestLookalikeRun = 12

// lookalikeRun rewrites Cyrillic and Greek letters at start, if they stand in a word that is otherwise Latin.
// It returns their end, or start if it left them.
func (u *unmasker) lookalikeRun(start int) int {
	const shortestWord = 4
	text := u.original
	latin := make([]byte, 0, longestLookalikeRun)
	end := start
	for len(latin) < longestLookalikeRun {
		c, size := utf8.DecodeRuneInString(text[end:])
		if c < latinEnd || c > 0x590 || lookalikes[c] == 0 {
			break
		}
		latin = append(latin, byte(lookalikes[c]))
		end += size
	}
	run := extent{start, end}
	if end == start || !isInLatinWord(text, run) {
		return start
	}
	word := latinWordAround(text, run)
	if utf8.RuneCountInString(text[word.start:word.end]) >= shortestWord {
		u.report(reports.Medium, "mixes look-alike letters of another alphabet into a word", word)
	}
	u.replace(start, end, string(latin))
	return end
}

// isInLatinWord reports whether a run has a Latin letter after it, or one before it and no letter after.
func isInLatinWord(text string, run extent) bool {
	if latinAt(text, run.end) {
		return true
	}
	return latinAt(text, run.start-1) && !startsWithLetter(text[run.end:])
}

func latinWordAround(text string, run extent) extent {
	word := run
	for latinAt(text, word.start-1) && run.start-word.start < longestLookalikeRun {
		word.start--
	}
	for latinAt(text, word.end) && word.end-run.end < longestLookalikeRun {
		word.end++
	}
	return word
}

func latinAt(text string, i int) bool {
	return i >= 0 && i < len(text) && isAlphanumeric(text[i]) && !isDigit(text[i])
}
