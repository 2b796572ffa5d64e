package marks

import (
	"bytes"
	"encoding/ascii85"
	"math/big"
	"strings"
)

// numerals are the alphabets in which a whole value gets written as one large number.
var numerals = []string{
	"0123456789",
	"0123456789abcdefghijklmnopqrstuvwxyz",
	"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
}

// decodeNumerals reads each word as a number in base 10, 36, 58 and 62.
func decodeNumerals(data []byte) [][]byte {
	const shortest, longest = 20, 4096
	var view []byte
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r > 0x7f || codes[r] == 0 }) {
		if len(word) < shortest || len(word) > longest {
			continue
		}
		for _, alphabet := range numerals {
			if decoded := fromNumeral(word, alphabet); isText(decoded) {
				view = append(append(view, decoded...), separator...)
			}
		}
	}
	return [][]byte{view}
}

func fromNumeral(word []byte, alphabet string) []byte {
	digits := make([]byte, len(word))
	for i, b := range word {
		value := strings.IndexByte(alphabet, b)
		if value < 0 {
			return nil
		}
		digits[i] = numerals[3][value] // the digits that math/big reads
	}
	number, ok := new(big.Int).SetString(string(digits), len(alphabet))
	if !ok {
		return nil
	}
	return number.Bytes()
}

// isText looks only at the start: a number that was cut short still begins like its value.
func isText(data []byte) bool {
	return len(data) >= Window && !bytes.ContainsFunc(data[:Window], func(r rune) bool { return r < ' ' || r > '~' })
}

// The base-85 alphabets besides Adobe's: git's and Python's, then ZeroMQ's.
var base85Alphabets = []string{
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
	"!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstu",
}

// decodeBase85 keeps only text, since nearly every printable run is valid base 85.
func decodeBase85(data []byte) [][]byte {
	const group, shortest = 5, 20
	var view []byte
	for _, alphabet := range base85Alphabets {
		var adobe [256]byte
		for i := range len(alphabet) {
			adobe[alphabet[i]] = byte('!' + i)
		}
		for run := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r > 0x7f || adobe[r] == 0 }) {
			if len(run) < shortest {
				continue
			}
			translated, decoded := make([]byte, len(run)), make([]byte, len(run))
			for i, b := range run {
				translated[i] = adobe[b]
			}
			for offset := range group {
				size, _, _ := ascii85.Decode(decoded, translated[offset:], true)
				for piece := range bytes.FieldsFuncSeq(decoded[:size], func(r rune) bool { return r < ' ' || r > '~' }) {
					if len(piece) >= shortest*4/group {
						view = append(append(view, piece...), separator...)
					}
				}
			}
		}
	}
	return [][]byte{view}
}
