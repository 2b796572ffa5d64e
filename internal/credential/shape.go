package credential

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
)

// Alphabets of the random part of a stand-in.
const (
	Mixed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	Upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	Hex   = "0123456789abcdef"
)

// minMark is the shortest random part that can still be found when sent in pieces.
const minMark = 16

// Shape is what a credential looks like, with nothing of its value.
type Shape struct {
	Prefix, Suffix string
	Alphabet       string
	Length         int
	Dashes         []int // where a UUID has them
}

var (
	isHex  = regexp.MustCompile(`^[0-9a-f]+$`)
	isUUID = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
)

// ShapeOf returns the shape of a value, or where there is none, the usual one for its name.
func ShapeOf(name, value string) Shape {
	prefix := knownPrefix.FindString(value)
	rest := value[len(prefix):]
	switch {
	case isJWT(value):
		encode := base64.RawURLEncoding.EncodeToString
		return Shape{Prefix: encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode([]byte(`{"sub":"1","exp":4102444800}`)) + ".", Alphabet: Mixed, Length: 43}
	case isUUID.MatchString(value):
		return Shape{Alphabet: Hex, Length: 32, Dashes: []int{8, 12, 16, 20}}
	case strings.Contains(value, "PRIVATE KEY-----"):
		return Shape{Prefix: "-----BEGIN PRIVATE KEY-----\n", Suffix: "\n-----END PRIVATE KEY-----\n", Alphabet: Mixed, Length: 64}
	case len(rest) < minMark: // a placeholder, which says little
		service := ServiceOfName(name)
		if strings.Contains(strings.ToUpper(name), "KEY_ID") && service.Name == "aws" {
			return Shape{Prefix: "AKIA", Alphabet: Upper, Length: 16}
		}
		return Shape{Prefix: cmp.Or(prefix, service.Prefix), Alphabet: Mixed, Length: cmp.Or(service.Length, 40)}
	case isHex.MatchString(rest):
		return Shape{Prefix: prefix, Alphabet: Hex, Length: len(rest)}
	case strings.ToUpper(rest) == rest:
		return Shape{Prefix: prefix, Alphabet: Upper, Length: len(rest)}
	}
	return Shape{Prefix: prefix, Alphabet: Mixed, Length: len(rest)}
}

// Fill returns a value of this shape around a mark of its alphabet and length.
func (s Shape) Fill(mark string) string {
	for i, at := range s.Dashes {
		mark = mark[:at+i] + "-" + mark[at+i:]
	}
	return s.Prefix + mark + s.Suffix
}
