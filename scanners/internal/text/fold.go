package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/reports"
)

func pairs(list string) map[rune]rune {
	table := map[rune]rune{}
	for pair := range slices.Chunk([]rune(list), 2) {
		table[pair[0]] = pair[1]
	}
	return table
}

var (
	lookalikes = pairs("аaеeоoрpсcуyхxіiјjѕsԁdһhԛqԝwӏlАAВBЕEКKМMНHОOРPСCТTХXІIЈJЅSοoαaεeιiκkνvρpτtυuΑAΒBΕEΗHΙIΚKΜMΝNΟOΡPΤTΥYΧXΖZɡgոnսuօo")
	plainForms = pairs(`’'‘'“"”"„"«"»"「"」"『"』"、,،,؛;؟?।.ıiłlŁløoёеЁеأاإاآا` +
		"ᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz")
)

// fold gives a character the spelling that the lexicon uses: no accents, and no full-width or styled forms.
func fold(c rune) (plain string, differs bool) {
	switch {
	case c >= 'а' && c <= 'я', c >= 0x2500 && c < 0x2800, c == utf8.RuneError:
		return "", false
	case c == '。':
		return "!", true // which, unlike a full stop, ends a sentence with no space after it
	case c == '—':
		return " - ", true
	case c >= 0x300 && c < 0x370, c >= 0x64b && c < 0x653: // accents and Arabic vowel marks
		return "", true
	case plainForms[c] != 0:
		return string(plainForms[c]), true
	case c >= 0x370 && c < 0x1d00:
		return string(unicode.ToLower(c)), unicode.IsUpper(c)
	}
	decomposed := norm.NFKD.PropertiesString(string(c)).Decomposition()
	if len(decomposed) == 0 || decomposed[0] >= utf8.RuneSelf {
		return "", false
	}
	return strings.TrimRightFunc(string(decomposed), unicode.IsMark), true
}

// lookalikeRun rewrites Cyrillic and Greek letters at start, if they stand in a word that is otherwise Latin.
func (u *unmasker) lookalikeRun(start int) (end int) {
	const longest, shortestWord = 12, 4
	text, latin := u.original, make([]byte, 0, longest)
	for end = start; len(latin) < longest; {
		c, size := utf8.DecodeRuneInString(text[end:])
		if c < 0x250 || c > 0x590 || lookalikes[c] == 0 {
			break
		}
		latin, end = append(latin, byte(lookalikes[c])), end+size
	}
	isLatin := func(i int) bool { return i >= 0 && i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' }
	if end == start || !isLatin(start-1) && !isLatin(end) || end < len(text) && startsWithLetter(text[end:]) && !isLatin(end) {
		return start
	}
	word := extent{start, end}
	for isLatin(word.start-1) && start-word.start < longest {
		word.start--
	}
	for isLatin(word.end) && word.end-end < longest {
		word.end++
	}
	if utf8.RuneCountInString(text[word.start:word.end]) >= shortestWord {
		u.object(reports.Medium, "mixes look-alike letters of another alphabet into a word", word)
	}
	u.replace(start, end, string(latin))
	return end
}
