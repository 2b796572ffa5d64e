package javascript

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unsafe"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// offset returns the place of a token, or 0. The parser keeps no positions, but its tokens are slices of the source.
func (l *lowering) offset(token []byte) int {
	at := address(token) - address(l.source)
	if at < uintptr(len(l.source)) {
		return int(at)
	}
	return 0
}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// nextCall places a call that holds no literal, such as eval(code). The parser keeps only
// a variable's first mention, so this counts on calls being lowered in the order of the text.
func (l *lowering) nextCall(callee *js.Var) int {
	const searchLength = 4000
	from := max(l.reached, l.offset(callee.Data))
	ahead := l.source[from:min(len(l.source), from+searchLength)]
	at := bytes.Index(ahead, slices.Concat(callee.Data, []byte("(")))
	if at < 0 {
		return 0
	}
	l.reached = from + at + 1
	return from + at
}

// moveToSource turns offsets in esbuild's output, which is ASCII, into offsets in its input.
func moveToSource(tree *syntax.Node, source []byte, result api.TransformResult) {
	positions, err := sourcemap.Parse("", result.Map)
	if err != nil {
		return // only types were in it
	}
	offsets := offsetMap{
		positions:   positions,
		source:      source,
		sourceLines: lineStarts(source),
		outputLines: lineStarts(result.Code),
	}
	offsets.move(tree)
}

// offsetMap is a source map that works in offsets rather than in lines and columns.
type offsetMap struct {
	positions   *sourcemap.Consumer
	source      []byte
	sourceLines []int // the offset at which each line starts
	outputLines []int
}

func (m *offsetMap) move(n *syntax.Node) {
	if n.Offset != 0 {
		n.At(m.inSource(int(n.Offset)))
	}
	for _, kid := range n.Kids {
		m.move(kid)
	}
}

// inSource returns the offset in the source for one in the output, or 0. Lines count from 1, and columns from 0.
func (m *offsetMap) inSource(offset int) int {
	outputLine, _ := slices.BinarySearch(m.outputLines, offset+1)
	outputColumn := offset - m.outputLines[outputLine-1]
	_, _, line, column, ok := m.positions.Source(outputLine, outputColumn)
	if !ok || line < 1 || line > len(m.sourceLines) {
		return 0
	}
	start := m.sourceLines[line-1]
	return start + columnInBytes(m.source[start:], column)
}

// columnInBytes converts a column in UTF-16 units. Far into a long line it is not worth the time, and counts each
// unit as a byte.
func columnInBytes(line []byte, units int) int {
	const exactUpTo = 200
	if units > exactUpTo {
		return units
	}
	for at, r := range string(line[:min(len(line), 4*units)]) {
		if units <= 0 {
			return at
		}
		units -= utf16.RuneLen(r)
	}
	return max(units, 0)
}

func lineStarts(text []byte) []int {
	var starts []int
	at := 0
	for line := range bytes.Lines(text) {
		starts = append(starts, at)
		at += len(line)
	}
	return starts
}
