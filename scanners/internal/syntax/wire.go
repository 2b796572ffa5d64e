package syntax

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// A Parser and its workers exchange frames: a tag of one byte, the length of the body, and the body.
// A request's tag is the Language, and its body the source. An answer's tag is one of the statuses below.
const (
	frameHeaderSize = 5
	maxFrameSize    = 512 << 20
)

// The statuses of a worker's answer. lower.py has the same list.
const (
	statusParsed  byte = iota // the body is a tree
	statusInvalid             // the source has a syntax error
	statusFailed              // the body says why
)

// A node travels as its kind, offset, count of kids and length of text, then the text and the kids.
const nodeHeaderSize = 13

var (
	byteOrder    = binary.LittleEndian
	errMalformed = errors.New("its parser gave a malformed tree")
)

func writeFrame(out io.Writer, tag byte, body []byte) error {
	header := byteOrder.AppendUint32([]byte{tag}, uint32(len(body)))
	if _, err := out.Write(header); err != nil {
		return err
	}
	_, err := out.Write(body)
	return err
}

func readFrame(in io.Reader) (tag byte, body []byte, err error) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, nil, err
	}
	length := byteOrder.Uint32(header[1:])
	if length > maxFrameSize {
		return 0, nil, errMalformed
	}
	// The spare byte lets the JavaScript lexer end the text without copying it.
	body = make([]byte, length, length+1)
	_, err = io.ReadFull(in, body)
	return header[0], body, err
}

func appendTree(out []byte, n *Node) []byte {
	out = append(out, byte(n.Kind))
	out = byteOrder.AppendUint32(out, uint32(n.Offset))
	out = byteOrder.AppendUint32(out, uint32(len(n.Kids)))
	out = byteOrder.AppendUint32(out, uint32(len(n.Text)))
	out = append(out, n.Text...)
	for _, kid := range n.Kids {
		out = appendTree(out, kid)
	}
	return out
}

// decodeTree reads what appendTree or lower.py wrote. The worker has read hostile source, so its answer is checked.
func decodeTree(encoded []byte) (*Node, error) {
	d := &decoder{rest: encoded, texts: map[string]string{}}
	return d.node(0)
}

// fewestKids holds, by Kind, the number of kids that the readers of a tree count on.
var fewestKids = [Each + 1]int{Member: 1, Index: 2, Call: 1, Field: 1, Func: 1, Assign: 2, Return: 1, If: 1, Each: 1}

type decoder struct {
	rest  []byte
	texts map[string]string // those seen so far
}

func (d *decoder) node(depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if len(d.rest) < nodeHeaderSize {
		return nil, errMalformed
	}
	header := d.take(nodeHeaderSize)
	kind := Kind(header[0])
	offset := int32(byteOrder.Uint32(header[1:]) & math.MaxInt32)
	kidCount := int(byteOrder.Uint32(header[5:]))
	textLength := int(byteOrder.Uint32(header[9:]))
	if kind > Each || kidCount < fewestKids[kind] || textLength+kidCount*nodeHeaderSize > len(d.rest) {
		return nil, errMalformed
	}

	n := &Node{Kind: kind, Offset: offset, Text: d.intern(d.take(textLength)), Kids: make([]*Node, kidCount)}
	for i := range n.Kids {
		kid, err := d.node(depth + 1)
		if err != nil {
			return nil, err
		}
		n.Kids[i] = kid
	}
	return n, nil
}

func (d *decoder) take(length int) []byte {
	taken := d.rest[:length]
	d.rest = d.rest[length:]
	return taken
}

// intern returns one string for all equal texts, since most names occur many times.
func (d *decoder) intern(data []byte) string {
	text, seen := d.texts[string(data)]
	if !seen {
		text = string(data)
		d.texts[text] = text
	}
	return text
}
