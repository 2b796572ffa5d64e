package marks

import (
	"bytes"
	"encoding/ascii85"
	"math/big"
	"strings"
	"unicode/utf8"
)

// bigDigits are the digits that math/big reads, in order.
const bigDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// numerals are the alphabets in which a whole value gets written as one large number.
var numerals = []string{
	"0123456789",
	"0123456789abcdefghijklmnopqrstuvwxyz",
	"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
	bigDigits,
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
}

// decodeNumerals reads each word as a number in base 10, 36, 58 and 62.
func decodeNumerals(data []byte) [][]byte {
	const (
		shortest = 20
		longest  = 4096
	)
	var view []byte
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return !isAlphanumeric(r) }) {
		if len(word) < shortest || len(word) > longest {
			continue
		}
		for _, alphabet := range numerals {
			if decoded := fromNumeral(word, alphabet); startsAsText(decoded) {
				view = appendPiece(view, decoded)
			}
		}
	}
	return [][]byte{view}
}

// fromNumeral returns the bytes of the number that word spells, or nil if it is not written in alphabet.
func fromNumeral(word []byte, alphabet string) []byte {
	digits := make([]byte, len(word))
	for i, b := range word {
		value := strings.IndexByte(alphabet, b)
		if value < 0 {
			return nil
		}
		digits[i] = bigDigits[value]
	}
	number, ok := new(big.Int).SetString(string(digits), len(alphabet))
	if !ok {
		return nil
	}
	return number.Bytes()
}

// base85Alphabets are git's and Python's, ZeroMQ's, and Adobe's.
var base85Alphabets = []string{
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
	"!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstu",
}

const (
	base85Group  = 5 // characters, which decode to four bytes
	minBase85Run = 20
)

// decodeBase85 translates each run of each alphabet into Adobe's, which encoding/ascii85 reads.
func decodeBase85(data []byte) [][]byte {
	var view []byte
	for _, alphabet := range base85Alphabets {
		var toAdobe [256]byte
		for i := range len(alphabet) {
			toAdobe[alphabet[i]] = byte('!' + i)
		}
		isOutside := func(r rune) bool { return r >= utf8.RuneSelf || toAdobe[r] == 0 }
		for run := range bytes.FieldsFuncSeq(data, isOutside) {
			if len(run) < minBase85Run {
				continue
			}
			translated := make([]byte, len(run))
			for i, b := range run {
				translated[i] = toAdobe[b]
			}
			view = appendASCII85(view, translated)
		}
	}
	return [][]byte{view}
}

// appendASCII85 decodes a run from each offset. It keeps only text, since nearly every printable run is valid base 85.
func appendASCII85(view, run []byte) []byte {
	decoded := make([]byte, len(run))
	for offset := range base85Group {
		size, _, _ := ascii85.Decode(decoded, run[offset:], true)
		for piece := range bytes.FieldsFuncSeq(decoded[:size], isUnprintable) {
			if len(piece) >= minBase85Run*4/base85Group {
				view = appendPiece(view, piece)
			}
		}
	}
	return view
}
