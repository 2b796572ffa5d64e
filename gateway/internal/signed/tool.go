package signed

import (
	"bytes"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/toolschema"
	"vet.invalid/vet/internal/text/safetext"
)

// Tool is the compiled input schema of an approved tool.
type Tool struct {
	schema           toolschema.Schema
	properties       map[string]bool // the names of its properties, at any depth
	foldedProperties map[string]bool // the same names with their case folded
}

func compileTool(schema []byte) *Tool {
	tool := &Tool{
		schema:           toolschema.Compile(schema, false),
		properties:       map[string]bool{},
		foldedProperties: map[string]bool{},
	}
	eachKey(schema, func(parent, key string) {
		if parent == "properties" {
			tool.properties[key] = true
			tool.foldedProperties[foldCase(key)] = true
		}
	})
	return tool
}

// Mismatch says on one line how some arguments break the tool's schema. It returns "" if they fit.
func (t *Tool) Mismatch(arguments []byte) string {
	if err := t.schema.Check(arguments); err != nil && !t.fitsWithoutNulls(arguments) {
		return err.Error()
	}
	// A server that ignores case would take "Path" for the "path" that was checked.
	mismatch := ""
	eachKey(arguments, func(_, key string) {
		if !t.properties[key] && t.foldedProperties[foldCase(key)] {
			mismatch = "the key " + safetext.Clip(key, 100) + " differs from the schema's only in case"
		}
	})
	return mismatch
}

// fitsWithoutNulls allows for clients that write null for an optional argument which they leave out.
func (t *Tool) fitsWithoutNulls(arguments []byte) bool {
	given := jsonrpc.Object{"": arguments}.Object("")
	count := len(given)
	maps.DeleteFunc(given, func(key string, value jsontext.Value) bool {
		return t.properties[key] && value.Kind() == 'n'
	})
	return len(given) < count && t.schema.Check(jsonrpc.Encode(given)) == nil
}

// foldCase goes through upper case, so that letters such as the long s (ſ) fold to their plain forms too.
func foldCase(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// eachKey visits every key of some JSON, at any depth. parent is the last key before the key's object opened.
func eachKey(raw []byte, visit func(parent, key string)) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsonrpc.Options)
	var parents []string
	lastKey := ""
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		switch token.Kind() {
		case '{':
			parents = append(parents, lastKey)
		case '}':
			parents = parents[:len(parents)-1]
		case '"':
			if hasJustReadKey(decoder) {
				lastKey = token.String()
				visit(parents[len(parents)-1], lastKey)
			}
		}
	}
}

// hasJustReadKey tells a key from a value: in an object, the two take turns.
func hasJustReadKey(decoder *jsontext.Decoder) bool {
	container, tokensRead := decoder.StackIndex(decoder.StackDepth())
	return container == '{' && tokensRead%2 == 1
}
