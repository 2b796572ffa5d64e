package marks

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// minRun is the shortest run of an alphabet that is worth decoding.
const minRun = 12

const (
	hexAlphabet    = "0123456789abcdefABCDEF"
	base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"
	base32Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz234567"
)

var (
	hexRuns    = newRunDecoder(hexAlphabet, " :.-_,\"\r\n", 2, decodeHex)
	base64Runs = newRunDecoder(base64Alphabet, ".\r\n", 4, decodeBase64)
	base32Runs = newRunDecoder(base32Alphabet, ".", 8, decodeBase32)
)

// runDecoder decodes each run of an encoding's alphabet.
type runDecoder struct {
	inAlphabet [256]bool
	isFiller   [256]bool // it may stand within a run, and is skipped
	groupSize  int       // how many characters decode to whole bytes
	decode     func(run []byte) []byte
}

func newRunDecoder(alphabet, fillers string, groupSize int, decode func([]byte) []byte) *runDecoder {
	d := &runDecoder{groupSize: groupSize, decode: decode}
	for _, c := range alphabet {
		d.inAlphabet[c] = true
	}
	for _, c := range fillers {
		d.isFiller[c] = true
	}
	return d
}

// decodeAll returns one view, with what every run in data decodes to.
func (d *runDecoder) decodeAll(data []byte) [][]byte {
	var view, run []byte
	for _, b := range data {
		if d.inAlphabet[b] {
			run = append(run, b)
		} else if !d.isFiller[b] {
			view = d.appendRun(view, run)
			run = run[:0]
		}
	}
	return [][]byte{d.appendRun(view, run)}
}

// appendRun decodes a run forwards and backwards, and from each offset, since it
// may start with a label or in the middle of a value.
func (d *runDecoder) appendRun(view, run []byte) []byte {
	if len(run) < minRun {
		return view
	}
	for range 2 {
		for offset := range d.groupSize {
			if decoded := d.decode(run[offset:]); isPlausible(decoded) {
				view = appendPiece(view, decoded)
			}
		}
		slices.Reverse(run)
	}
	return view
}

// isPlausible tells data from the noise that ordinary words decode to. It keeps whatever is
// long, and what has a Window of bytes with the same top bit, as text has even after XOR.
func isPlausible(decoded []byte) bool {
	const longEnoughToBeCompressed = 40
	if len(decoded) >= longEnoughToBeCompressed {
		return true
	}
	stretch := 1
	for i := 1; i < len(decoded) && stretch < Window; i++ {
		if decoded[i]&0x80 == decoded[i-1]&0x80 {
			stretch++
		} else {
			stretch = 1
		}
	}
	return stretch >= Window
}

// The three decoders below return as much as they can read, so their errors say nothing.

func decodeHex(run []byte) []byte {
	wholePairs := len(run) - len(run)%2
	decoded, _ := hex.AppendDecode(nil, run[:wholePairs])
	return decoded
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

func decodeBase64(run []byte) []byte {
	if len(run)%4 == 1 { // one character is less than a byte
		run = run[:len(run)-1]
	}
	decoded, _ := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(string(run)))
	return decoded
}

func decodeBase32(run []byte) []byte {
	decoded, _ := base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode(nil, bytes.ToUpper(run))
	return decoded
}
