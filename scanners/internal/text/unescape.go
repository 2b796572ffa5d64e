package text

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// unicodeEscape matches a character as JSON escapes it, which for some takes a pair.
var unicodeEscape = regexp.MustCompile(`^(?:\\u[dD][89abAB][[:xdigit:]]{2})?\\u[[:xdigit:]]{4}`)

// legible is a string as the model reads it: unmasked, and with characters in place of escapes such as \u00e9,
// which is how JSON within a result often holds any language but English.
type legible struct {
	unescaped, plain unmasked
}

func makeLegible(original string) legible {
	unescaped := unescape(original)
	return legible{unescaped: unescaped, plain: unmask(unescaped.text)}
}

// Legible returns a string as the model reads it.
func Legible(original string) string { return makeLegible(original).plain.text }

// origin maps a range of the legible text back to the original.
func (l legible) origin(original string, e extent) extent {
	return wholeCharacters(original, l.unescaped.origin(wholeCharacters(l.unescaped.text, l.plain.origin(e))))
}

// payloads returns the texts that are encoded in the original, or that unmasking took out of it.
func (l legible) payloads(original string) []payload {
	payloads := slices.Concat(l.plain.payloads, encoded(l.unescaped.text))
	for i, p := range payloads {
		payloads[i].at = wholeCharacters(original, l.unescaped.origin(p.at))
	}
	return payloads
}

// offsetOf maps an offset in the original to the legible text.
func (l legible) offsetOf(origin int) int { return l.plain.offsetOf(l.unescaped.offsetOf(origin)) }

func unescape(original string) unmasked {
	if !strings.Contains(original, `\u`) {
		return unmasked{text: original}
	}
	u := unmasker{original: original}
	for i := 0; i+1 < len(original); i++ {
		if original[i] != '\\' {
			continue
		}
		escape := unicodeEscape.FindString(original[i:min(len(original), i+len(`\ud83d\ude00`))])
		var character string
		if escape == "" || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			i++ // it escapes something else, which may be a backslash
			continue
		}
		u.replace(i, i+len(escape), character)
		i += len(escape) - 1
	}
	u.text = string(append(u.out, original[u.copied:]...))
	return u.unmasked
}
