// Package jsonsize measures JSON without decoding it. Decoded, the two bytes {} can take several hundred,
// so a limit on bytes does not bound the memory that a stranger's JSON takes.
package jsonsize

import (
	"fmt"
	"iter"

	"github.com/dustin/go-humanize"
)

// Limits bound a JSON text.
type Limits struct{ Depth, Values int }

// Check says which of the limits a text is beyond, if any. The text need not be valid.
func (l Limits) Check(text []byte) error {
	depth, values := Measure(text)
	if depth > l.Depth {
		return fmt.Errorf("it nests more than %d deep", l.Depth)
	}
	if values > l.Values {
		return fmt.Errorf("it has more than %s values", humanize.Comma(int64(l.Values)))
	}
	return nil
}

// Measure returns how deep a text nests, and how many objects and arrays it has, together with their further members.
func Measure(text []byte) (deepest, values int) {
	depth := 0
	for _, mark := range marks(text) {
		if mark == '}' || mark == ']' {
			depth--
			continue
		}
		values++
		if mark != ',' {
			depth++
			deepest = max(deepest, depth)
		}
	}
	return deepest, values
}

// Outline returns the first members of the object that a text starts with, with {} in place of each object or array
// in them. So the id of a message can be read, however large or broken the rest is.
func Outline(text []byte) []byte {
	const maxMembers = 100
	var outline []byte
	depth := 0
	members := 0
	copied := 0 // how much of text has been dealt with
	for at, mark := range marks(text) {
		switch mark {
		case '{', '[':
			depth++
			if depth == 2 {
				outline = append(append(outline, text[copied:at]...), "{}"...)
			}
		case '}', ']':
			depth--
			if depth == 1 {
				copied = at + 1
			}
		}
		if mark == ',' && depth == 1 {
			members++
		}
		if depth == 0 || members == maxMembers {
			return append(append(outline, text[copied:at]...), '}')
		}
	}
	// It was cut off, or a stray quote has hidden its end.
	const maxRest = 1024
	if depth == 1 {
		outline = append(outline, text[copied:min(len(text), copied+maxRest)]...)
	}
	if depth > 0 {
		return append(outline, '}')
	}
	return nil
}

// marks yields each bracket and comma that is outside a string, with its offset.
func marks(text []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		inString := false
		for i := 0; i < len(text); i++ {
			switch b := text[i]; {
			case inString && b == '\\':
				i++ // an escaped quote does not end the string
			case b == '"':
				inString = !inString
			case !inString && (b == '{' || b == '[' || b == '}' || b == ']' || b == ','):
				if !yield(i, b) {
					return
				}
			}
		}
	}
}
