package text

import (
	"bytes"
	"encoding/json"
	"strconv"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// jsonString is a key or a string in a JSON document.
type jsonString struct {
	text  string
	path  []string // the keys and indexes that lead to it; a key's path ends with itself
	isKey bool
}

// fromEnd returns the step of the path that is n before its last, or "" if there is none.
func (s jsonString) fromEnd(n int) string {
	if n >= len(s.path) {
		return ""
	}
	return s.path[len(s.path)-1-n]
}

// walk visits each key and string of a document, until the first mistake in it. It reads
// tokens, so that both of two duplicate keys are seen, whichever a client would keep.
// A path is only good during its visit.
func walk(document []byte, visit func(jsonString)) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	walkValue(decoder, nil, visit)
}

// walkValue reads one value, and reports whether the walk can go on.
func walkValue(decoder *json.Decoder, path []string, visit func(jsonString)) bool {
	token, err := decoder.Token()
	if err != nil {
		return false
	}
	if text, isString := token.(string); isString && len(path) > 0 {
		visit(jsonString{text: text, path: path})
	}
	opener, isNested := token.(json.Delim)
	if !isNested {
		return true
	}
	if len(path) > mcpwire.MaxDepth+4 {
		return false
	}
	for index := 0; decoder.More(); index++ {
		step := strconv.Itoa(index)
		if opener == '{' {
			key, _ := decoder.Token() // after a mistake here, reading the value fails too
			step, _ = key.(string)
			visit(jsonString{text: step, path: append(path, step), isKey: true})
		}
		if !walkValue(decoder, append(path, step), visit) {
			return false
		}
	}
	_, err = decoder.Token() // the closing bracket
	return err == nil
}
