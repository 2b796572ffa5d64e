// Package syntaxtest spells trees for the tests of the three lowerings.
package syntaxtest

import (
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

var kindNames = strings.Fields(`block string number name import member index call object field
	list concat either compare compute func assign return if each`)

// Spell returns a tree as text, such as call(member:log(console) "hi"). A name or a number stands bare, and a string
// is quoted. The scope of a local name is left out, so that it ends in "#". A Block of one kid is spelt as that kid.
func Spell(n *syntax.Node) string {
	text := n.Text
	if name, _, isLocal := strings.Cut(text, "#"); isLocal {
		text = name + "#"
	}
	switch {
	case n.Kind == syntax.String:
		return strconv.Quote(n.Text)
	case n.Kind == syntax.Name || n.Kind == syntax.Number:
		return text
	case n.Kind == syntax.Block && len(n.Kids) == 1:
		return Spell(n.Kids[0])
	}
	label := kindNames[n.Kind]
	if text != "" {
		label += ":" + text
	}
	kids := make([]string, len(n.Kids))
	for i, kid := range n.Kids {
		kids[i] = Spell(kid)
	}
	return label + "(" + strings.Join(kids, " ") + ")"
}

// Find returns the nodes of a kind, parents first.
func Find(n *syntax.Node, kind syntax.Kind) []*syntax.Node {
	var found []*syntax.Node
	if n.Kind == kind {
		found = append(found, n)
	}
	for _, kid := range n.Kids {
		found = append(found, Find(kid, kind)...)
	}
	return found
}
