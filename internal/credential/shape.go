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

// minMarkerLength is the shortest random part that can still be found when sent in pieces.
const minMarkerLength = 16

// Shape is what a credential looks like, with nothing of its value.
type Shape struct {
	Prefix   string
	Suffix   string
	Alphabet string // of the random part between them
	Length   int    // of that part
	Dashes   []int  // where a UUID has them
}

var (
	hexDigits = regexp.MustCompile(`^[0-9a-f]+$`)
	uuid      = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
)

// ShapeOf returns the shape of a value, or where there is none, the usual one for its name.
func ShapeOf(name, value string) Shape {
	prefix := PrefixOf(value)
	rest := value[len(prefix):]
	switch {
	case isJWT(value):
		return jwtShape()
	case uuid.MatchString(value):
		return Shape{Alphabet: Hex, Length: 32, Dashes: []int{8, 12, 16, 20}}
	case isPrivateKey(value):
		return Shape{
			Prefix:   "-----BEGIN PRIVATE KEY-----\n",
			Suffix:   "\n-----END PRIVATE KEY-----\n",
			Alphabet: Mixed,
			Length:   64,
		}
	case len(rest) < minMarkerLength: // an example such as "your-key", which says little
		return usualShape(name, prefix)
	case hexDigits.MatchString(rest):
		return Shape{Prefix: prefix, Alphabet: Hex, Length: len(rest)}
	case strings.ToUpper(rest) == rest:
		return Shape{Prefix: prefix, Alphabet: Upper, Length: len(rest)}
	}
	return Shape{Prefix: prefix, Alphabet: Mixed, Length: len(rest)}
}

// jwtShape is that of a token which a server can parse, and which has not expired. Its signature is the random part.
func jwtShape() Shape {
	header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`))
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"1","exp":4102444800}`))
	return Shape{Prefix: header + "." + claims + ".", Alphabet: Mixed, Length: 43}
}

// usualShape returns the shape of the tokens of the service that a name speaks of. prefix, if any, replaces theirs.
func usualShape(name, prefix string) Shape {
	service := ServiceOfName(name)
	if service.Name == "aws" && strings.Contains(strings.ToUpper(name), "KEY_ID") {
		return Shape{Prefix: "AKIA", Alphabet: Upper, Length: 16}
	}
	return Shape{Prefix: cmp.Or(prefix, service.Prefix), Alphabet: Mixed, Length: cmp.Or(service.Length, 40)}
}

// Fill returns a value of this shape around a marker of its alphabet and length.
func (s Shape) Fill(marker string) string {
	for inserted, at := range s.Dashes {
		marker = marker[:at+inserted] + "-" + marker[at+inserted:]
	}
	return s.Prefix + marker + s.Suffix
}
