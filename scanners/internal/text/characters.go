package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// lowerCaseBit is all that tells an ASCII letter in lower case from its capital.
const lowerCaseBit = 0x20

const whiteSpace = " \t\r\n"

func isCapital(b byte) bool { return b >= 'A' && b <= 'Z' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isOneOf(b byte, choices string) bool { return strings.IndexByte(choices, b) >= 0 }

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

// byteSet is a table of bytes, for the loops that look at every byte of a text.
type byteSet [256]bool

func byteSetOf(members string) byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const lettersAndDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var alphanumerics = byteSetOf(lettersAndDigits)

// isAlphanumeric reports whether b is an ASCII letter or digit.
func isAlphanumeric(b byte) bool { return alphanumerics[b] }

// letterAt reports whether text[i] is a digit, or starts a letter of a script that uses spaces.
func letterAt(text string, i int) bool {
	if i >= len(text) {
		return false
	}
	return alphanumerics[text[i]] || text[i] >= utf8.RuneSelf && startsWithLetter(text[i:])
}

func startsWithLetter(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return !isUnspaced(c) && (unicode.IsLetter(c) || unicode.IsMark(c))
}

// isUnspaced reports whether c belongs to a script in which spaces do not set words off from their endings.
func isUnspaced(c rune) bool {
	isChineseOrJapanese := c >= 0x3040 && c <= 0x9fff
	isKorean := c >= 0xac00 && c <= 0xd7af
	return isChineseOrJapanese || isKorean
}

// wordEnd returns the end of the letters and digits at i.
func wordEnd(text string, i int) int {
	for letterAt(text, i) {
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
	}
	return i
}
