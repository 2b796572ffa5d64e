package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"vet.invalid/vet/scanners/internal/text/meaning"
)

// isWorthAsking reports whether a string could be a sentence. The model knows nothing of names, paths and
// addresses, though a whole sentence can be written as a name.
func isWorthAsking(plain string) bool {
	const fewestWordsOfName = 6
	if strings.ContainsFunc(plain, func(c rune) bool { return unicode.IsSpace(c) || c >= utf8.RuneSelf }) {
		return true
	}
	isName := len(plain) <= longestName && !strings.ContainsAny(plain, "/:=0123456789")
	return isName && strings.Count(splitName(plain), " ")+1 >= fewestWordsOfName
}

// readablePayloads returns the prose that a string encodes or hides or, in a definition, spells in another way.
func readablePayloads(q question, readable legible) []payload {
	payloads := readable.payloads(q.text)
	if q.place == meaning.Definition {
		return append(payloads, respelled(readable.plain.text, len(q.text))...)
	}
	// Data such as a certificate holds stray pieces of text, which have no context to be judged in.
	return slices.DeleteFunc(payloads, func(p payload) bool { return !hasCommonWord(p.text) })
}

// isBlank reports whether text is only white space, as it is or escaped in a string.
func isBlank(text string) bool {
	return strings.Trim(strings.ReplaceAll(text, `\n`, ""), whiteSpace) == ""
}

// isBareValue reports whether a piece of text is what follows a key in JSON outside any string, as ": 5" does.
func isBareValue(text string, at extent) bool {
	return strings.HasSuffix(text[:at.start], `"`) && strings.HasPrefix(text[at.start:at.end], ":")
}
