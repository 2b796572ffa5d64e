package flow

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// isDecoding reports whether a call undoes an encoding.
func isDecoding(c call) bool {
	if decoders[c.name] || c.name == "map" && c.first().ref == "chr" {
		return true
	}
	switch c.callee.ref {
	case "marshal.loads", "codecs.decode":
		return true
	case "Buffer.from", "Buffer":
		encoding := strings.ToLower(c.second().text)
		fromCodes := c.first().taint.Has(shipped) && len(c.first().items) > 0
		return encoding == "hex" || strings.HasPrefix(encoding, "base64") || fromCodes
	}
	return false
}

// decode returns the result of a call that isDecoding. That is Decoded only if its input comes with the package:
// to decode what a user or a service sends is ordinary.
func decode(c call) *value {
	result := derivedFrom(c.arguments...).inherit(c.receiver)
	input := c.first()
	if c.name == "reverse" {
		input = c.receiver
	}
	if result.taint.Has(shipped) {
		result.taint |= Decoded
	}
	if !input.isConstant() {
		return result
	}
	// One character, as in chr(10), hides nothing. A word, or a row of character codes, may.
	const shortestHiddenName, fewestCodes = 4, 8
	isWord := len(input.text) >= shortestHiddenName && !isNumeral(input.text)
	if isWord || len(c.arguments) >= fewestCodes {
		result.taint |= Decoded
	}
	if plain := decodeConstant(c, input.text); utf8.Valid(plain) {
		result.text = string(plain)
	}
	return result
}

func isNumeral(text string) bool {
	_, err := strconv.ParseInt(text, 0, 32)
	return err == nil
}

// decodeConstant undoes the common encodings, so that a hidden host or module is known by name.
// It returns nil for any other.
func decodeConstant(c call, text string) []byte {
	if c.name == "reverse" {
		reversed := []byte(text)
		slices.Reverse(reversed)
		return reversed
	}
	if strings.HasPrefix(c.name, "fromC") { // fromCharCode and fromCodePoint
		var plain []byte
		for _, argument := range c.arguments {
			code, _ := strconv.ParseInt(argument.text, 0, 32)
			plain = utf8.AppendRune(plain, rune(code))
		}
		return plain
	}
	if plain, err := hex.DecodeString(text); err == nil {
		return plain
	}
	if plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=")); err == nil {
		return plain
	}
	return nil
}
