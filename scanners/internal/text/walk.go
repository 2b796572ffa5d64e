package text

import (
	"bytes"
	"encoding/json"
	"strconv"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// walk visits each key and string with its path. It reads tokens, so that both
// of two duplicate keys are seen, whichever a client would keep.
func walk(document []byte, visit func(path []string, text string, isKey bool)) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value func(path []string) bool
	value = func(path []string) bool {
		token, err := decoder.Token()
		if text, ok := token.(string); ok && len(path) > 0 {
			visit(path, text, false)
		}
		opener, nested := token.(json.Delim)
		if !nested || len(path) > mcpwire.MaxDepth+4 {
			return err == nil && !nested
		}
		for index := 0; decoder.More(); index++ {
			step := strconv.Itoa(index)
			if opener == '{' {
				key, _ := decoder.Token()
				step, _ = key.(string)
				visit(append(path, step), step, true)
			}
			if !value(append(path, step)) {
				return false
			}
		}
		_, err = decoder.Token()
		return err == nil
	}
	value(nil)
}
