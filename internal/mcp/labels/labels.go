// Package labels says what a tool does with data: whether it brings in strangers' text, reads private data, sends,
// or changes something. Vetting gives the labels, an approval signs them, and the gateway follows flows by them.
package labels

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/suggest"
)

// The labels.
const (
	Private   = "private"   // its result holds the user's data
	Untrusted = "untrusted" // its result holds text that a stranger may have written
	Sends     = "sends"     // its arguments leave the sandbox
	Changes   = "changes"   // it writes, deletes, or makes a request that is not a read
)

// none is how a tool with no label is written.
const none = "none"

// All returns the four labels, in the order in which they are always given.
func All() []string { return []string{Private, Untrusted, Sends, Changes} }

// Ordered returns some labels in that order, each once. It never returns nil.
func Ordered(some ...string) []string {
	return slices.DeleteFunc(All(), func(label string) bool { return !slices.Contains(some, label) })
}

// ByTool holds the labels of a server's tools.
type ByTool map[string][]string

// Of returns a tool's labels. One of which nothing is known has all four.
func (b ByTool) Of(tool string) []string {
	if known, isKnown := b[tool]; isKnown {
		return known
	}
	return All()
}

// OfAny returns each label that one of some tools has.
func (b ByTool) OfAny(tools []string) []string {
	var found []string
	for _, tool := range tools {
		found = append(found, b.Of(tool)...)
	}
	return Ordered(found...)
}

// Corrected returns the labels, with those of some tools replaced.
func (b ByTool) Corrected(corrections map[string][]string) ByTool {
	if len(corrections) == 0 {
		return b
	}
	corrected := ByTool{}
	maps.Copy(corrected, b)
	maps.Copy(corrected, corrections)
	return corrected
}

// Format writes a tool's labels as an admin gives them.
func Format(some []string) string {
	if len(some) == 0 {
		return none
	}
	return strings.Join(some, ",")
}

// Parse reads a correction such as "search=untrusted,sends" or "add=none".
func Parse(correction string) (tool string, given []string, err error) {
	at := strings.LastIndexByte(correction, '=')
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	given = strings.FieldsFunc(strings.ToLower(correction[at+1:]), isSeparator)
	if at <= 0 || len(given) == 0 {
		return "", nil, fmt.Errorf("%q is not TOOL=LABEL,LABEL or TOOL=none", correction)
	}
	tool = strings.TrimSpace(correction[:at])
	if slices.Equal(given, []string{none}) {
		return tool, Ordered(), nil
	}
	for _, label := range given {
		if !slices.Contains(All(), label) {
			return "", nil, fmt.Errorf("%q is not one of %s%s",
				label, strings.Join(All(), ", "), suggest.Hint(label, All()))
		}
	}
	return tool, Ordered(given...), nil
}
