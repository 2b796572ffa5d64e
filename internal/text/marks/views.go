package marks

import (
	"bytes"
	"slices"
)

const maxLayers = 4

const (
	blankLine = "\r\n\r\n"
	// separator parts the pieces of one view, as a blank line parts headers from a body.
	separator = "\x00" + blankLine
)

// decoder undoes one disguise wherever in data it may have been used, and returns the views that this gives.
type decoder struct {
	name   string
	decode func(data []byte) [][]byte
}

var decoders = []decoder{
	{"escaping", unescape},
	{"compression", inflate},
	{"hex", hexRuns.decodeAll},
	{"base64", base64Runs.decodeAll},
	{"base85", decodeBase85},
	{"a large number", decodeNumerals},
	{"splitting", joinLists},
	{"base32", base32Runs.decodeAll},
	{"character codes", decodeCodes},
}

// EachView visits data, and all that decoding makes of it, shallowest first. layers names
// the disguises that were undone. Its work is bounded by a multiple of the size of data.
func EachView(data []byte, visit func(view []byte, layers []string)) {
	type view struct {
		data   []byte
		layers []string
	}
	budget := 60*len(data) + 2*maxInflated
	queue := []view{{data: data}}
	for len(queue) > 0 {
		current := queue[0]
		queue = queue[1:]
		visit(current.data, current.layers)
		for _, d := range decoders {
			if len(current.layers) == maxLayers || budget < 0 {
				break
			}
			for _, decoded := range d.decode(current.data) {
				budget -= len(decoded)
				if len(decoded) >= Window {
					queue = append(queue, view{decoded, append(slices.Clip(current.layers), d.name)})
				}
			}
		}
	}
}

// appendPiece adds a decoded piece to a view.
func appendPiece(view, piece []byte) []byte {
	view = append(view, piece...)
	return append(view, separator...)
}

// startsAsText looks only at the start of data: a number that was cut short still begins like its value.
func startsAsText(data []byte) bool {
	return len(data) >= Window && !bytes.ContainsFunc(data[:Window], isUnprintable)
}

func isUnprintable(r rune) bool { return r < ' ' || r > '~' }
