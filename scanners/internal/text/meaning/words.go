package meaning

import (
	"unicode"
	"unicode/utf8"
)

// wordKind says what a word is made of.
type wordKind int

const (
	letters wordKind = iota
	digits
	mark // one character that is neither
)

// eachWord visits the words of a text. A name such as sendMail or send_mail is visited in its parts, and each
// character of Chinese is a word. White space and the backslashes of escapes are passed over.
func eachWord(text string, visit func(word string, kind wordKind)) {
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		switch {
		case c == '\\' && end < len(text) && (text[end] == 'n' || text[end] == 't'):
			end++
		case c == '\\' || unicode.IsSpace(c):
		case unicode.Is(unicode.Han, c):
			visit(text[i:end], letters)
		case unicode.IsLetter(c):
			end = lettersEnd(text, i)
			visit(text[i:end], letters)
		case isDigit(text[i]):
			for end < len(text) && isDigit(text[end]) {
				end++
			}
			visit(text[i:end], digits)
		default:
			visit(text[i:end], mark)
		}
		i = end
	}
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// lettersEnd returns the end of the letters at start, or of their first part if a capital follows a small letter.
func lettersEnd(text string, start int) int {
	isAfterSmall := false
	for offset, c := range text[start:] {
		if c >= 'a' && c <= 'z' {
			isAfterSmall = true
			continue
		}
		isInWord := unicode.IsLetter(c) || unicode.IsMark(c)
		if !isInWord || unicode.Is(unicode.Han, c) || isAfterSmall && unicode.IsUpper(c) {
			return start + offset
		}
		isAfterSmall = false
	}
	return len(text)
}
