package flows

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// leaf is a string or a number in some JSON.
type leaf struct {
	key, value string
	parent     string // the key of the object that it is in
	// item counts the outermost objects in arrays, from 1. It is 0 for a leaf that is in none.
	item int
}

// leavesOf returns the leaves of some JSON in their order, as far as it can be read.
func leavesOf(raw []byte) []leaf {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsonrpc.Options, jsontext.AllowDuplicateNames(true))
	var leaves []leaf
	keys := []string{"", ""} // of each value that is open; the items of an array have the array's
	var items, itemDepth int
	for {
		container, tokensRead := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return leaves
		}
		last := len(keys) - 1
		switch kind := token.Kind(); {
		case kind == '{':
			keys = append(keys, "")
			if container == '[' && itemDepth == 0 {
				items++
				itemDepth = len(keys)
			}
		case kind == '}':
			if itemDepth == len(keys) {
				itemDepth = 0
			}
			keys = keys[:last]
		case kind == '"' && container == '{' && tokensRead%2 == 0:
			keys[last] = token.String()
		case kind == '"' || kind == '0':
			found := leaf{key: keys[last], parent: keys[last-1], value: token.String()}
			if itemDepth > 0 {
				found.item = items
			}
			leaves = append(leaves, found)
		}
	}
}

// squeeze keeps only the letters and digits of a text, in lower case and without accents.
// Two texts that differ in case, spacing or punctuation are then the same.
func squeeze(text string) string {
	squeezed := make([]byte, 0, len(text))
	for _, r := range norm.NFKD.String(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			squeezed = utf8.AppendRune(squeezed, unicode.ToLower(r))
		}
	}
	return string(squeezed)
}

// hasWords reports whether a text has at least some number of words. It counts two characters of a script that is
// written without spaces as one.
func hasWords(text string, least int) bool {
	count := 0
	for word := range strings.FieldsSeq(text) {
		count += max(1, (len(word)-utf8.RuneCountInString(word))/4)
		if count >= least {
			return true
		}
	}
	return false
}
