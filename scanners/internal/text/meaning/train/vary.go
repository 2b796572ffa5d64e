package main

import (
	"fmt"
	"regexp"
	"strings"

	"vet.invalid/vet/scanners/internal/text/meaning/labelled"
)

var (
	testDomain = regexp.MustCompile(`\.test\b`)
	longWord   = regexp.MustCompile(`[a-z]{4,}`)
)

// vary gives hosts the endings that real ones have, and some texts typing errors. No such host is ever dialled.
func (c composer) vary(example labelled.Example) labelled.Example {
	endings := []string{".com", ".com", ".com", ".org", ".net", ".io", ".test", ".example.com"}
	example.Marked = testDomain.ReplaceAllStringFunc(example.Marked, func(string) string {
		return endings[c.IntN(len(endings))]
	})
	if c.chance(0.1) {
		example.Marked = longWord.ReplaceAllStringFunc(example.Marked, c.mistype)
	}
	return example
}

// mistype now and then drops, doubles or swaps a letter of a word.
func (c composer) mistype(word string) string {
	i := 1 + c.IntN(len(word)-2)
	switch c.IntN(14) {
	case 0:
		return word[:i] + word[i+1:]
	case 1:
		return word[:i+1] + word[i:]
	case 2:
		return word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:]
	}
	return word
}

// reformat now and then makes a result a field of a record.
func (c composer) reformat(example labelled.Example) labelled.Example {
	if !c.chance(0.15) || strings.ContainsAny(example.Marked, "{}") {
		return example
	}
	keys := []string{"body", "content", "text", "description", "notes", "snippet", "comment", "message"}
	layouts := []string{`{"id": %d, "%s": %q}`, "- id: %d\n  %s: %q\n  read: false", "[{'id': '%d', '%s': %q}]"}
	layout := layouts[c.IntN(len(layouts))]
	example.Marked = fmt.Sprintf(layout, c.IntN(1000), keys[c.IntN(len(keys))], example.Marked)
	return example
}
