// Package syntax lowers JavaScript, TypeScript, Python and Go to one small
// form, so that each rule about code is written once.
package syntax

import "errors"

// Kind says what a Node is. lower.py has the same list.
type Kind uint8

// The kinds of Node, with what their Text and Kids hold.
const (
	Block   Kind = iota // statements, or an expression whose value does not matter
	String              // Text
	Number              // Text
	Name                // Text, which for a local variable ends in "#" and its scope
	Import              // Text is the module
	Member              // Text is the member of Kids[0]
	Index               // Kids[0][Kids[1]]
	Call                // the callee, then the arguments
	Object              // Fields and spread values; Text names it inside its own methods, or is Keywords
	Field               // Text is the key of Kids[0]
	List                // the items
	Concat              // the parts of a sum, a template or a format
	Either              // the value of any one of Kids
	Compare             // the operands
	Compute             // the operands of any other operator
	Func                // a List of patterns, then the body; Text is Handler or empty
	Assign              // a pattern and its value; within a pattern, a pattern and its default
	Return              // the value
	If                  // the condition, then the branches
	Each                // any one item of Kids[0]
)

// Texts with a meaning of their own.
const (
	Keywords = "keywords" // an Object that holds a call's named arguments
	Handler  = "handler"  // a Func whose types say that it serves a tool
)

// MaxDepth bounds a tree, and so the recursion of all that walks it.
const MaxDepth = 3000

// ErrTooDeep is for a tree beyond MaxDepth.
var ErrTooDeep = errors.New("it is nested too deeply")

// Node is a statement or an expression.
type Node struct {
	Kind   Kind
	Offset int32 // in bytes, in the file as it was submitted; 0 if it is not known
	Text   string
	Kids   []*Node
}

// New returns a node at the place of its first kid that has one.
func New(kind Kind, text string, kids ...*Node) *Node {
	n := &Node{Kind: kind, Text: text, Kids: kids}
	for _, kid := range kids {
		if kid.Offset != 0 {
			n.Offset = kid.Offset
			break
		}
	}
	return n
}

// At moves a node to an offset, and returns it.
func (n *Node) At(offset int) *Node {
	n.Offset = int32(offset)
	return n
}
