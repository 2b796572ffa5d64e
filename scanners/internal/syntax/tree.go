// Package syntax lowers JavaScript, TypeScript, Python and Go to one small
// form, so that each rule about code is written once.
package syntax

import (
	"encoding/binary"
	"errors"
)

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
	Offset int32 // in the file as it was submitted
	Text   string
	Kids   []*Node
}

// New returns a node at the place of its first kid that has one.
func New(kind Kind, text string, kids ...*Node) *Node {
	n := &Node{Kind: kind, Text: text, Kids: kids}
	for _, kid := range kids {
		if n.Offset = kid.Offset; n.Offset != 0 {
			break
		}
	}
	return n
}

// At moves a node to an offset.
func (n *Node) At(offset int) *Node {
	n.Offset = int32(offset)
	return n
}

// A node travels as its kind, offset, count of kids and length of text, then the text and the kids.
const headerSize = 13

var wire = binary.LittleEndian

func (n *Node) appendTo(out []byte) []byte {
	out = wire.AppendUint32(append(out, byte(n.Kind)), uint32(n.Offset))
	out = wire.AppendUint32(wire.AppendUint32(out, uint32(len(n.Kids))), uint32(len(n.Text)))
	out = append(out, n.Text...)
	for _, kid := range n.Kids {
		out = kid.appendTo(out)
	}
	return out
}

var (
	errMalformed = errors.New("its parser gave a malformed tree")
	fewestKids   = [Each + 1]int{Member: 1, Index: 2, Call: 1, Field: 1, Func: 1, Assign: 2, Return: 1, If: 1, Each: 1}
)

type decoder struct {
	rest  []byte
	texts map[string]string
}

func (d *decoder) node(depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if len(d.rest) < headerSize {
		return nil, errMalformed
	}
	n := &Node{Kind: Kind(d.rest[0]), Offset: int32(wire.Uint32(d.rest[1:]) & (1<<31 - 1))}
	kids, length := int(wire.Uint32(d.rest[5:])), int(wire.Uint32(d.rest[9:]))
	d.rest = d.rest[headerSize:]
	if n.Kind > Each || kids < fewestKids[n.Kind] || length+kids*headerSize > len(d.rest) {
		return nil, errMalformed
	}
	if n.Text = d.texts[string(d.rest[:length])]; len(n.Text) != length {
		n.Text = string(d.rest[:length])
		d.texts[n.Text] = n.Text
	}
	d.rest, n.Kids = d.rest[length:], make([]*Node, kids)
	for i := range n.Kids {
		var err error
		if n.Kids[i], err = d.node(depth + 1); err != nil {
			return nil, err
		}
	}
	return n, nil
}
