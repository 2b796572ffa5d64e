package mcpwire

import "encoding/json"

// Object is a JSON object that is read by exact key, as JavaScript and Python clients
// read it. Decoding into a struct would accept "Result" for "result".
type Object map[string]json.RawMessage

// AsObject decodes a JSON object. It returns nil if raw is anything else.
func AsObject(raw []byte) Object {
	var object Object
	_ = json.Unmarshal(raw, &object)
	return object
}

// Text returns the string under a key, or "" if there is none.
func (o Object) Text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text)
	return text
}

// List returns the array under a key, or nil if there is none.
func (o Object) List(key string) []json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(o[key], &items)
	return items
}

// Has reports whether a key holds anything but null.
func (o Object) Has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// TooDeep reports whether JSON nests beyond MaxDepth.
func TooDeep(data []byte) bool {
	depth := 0
	inString := false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case inString && b == '\\':
			i++ // an escaped quote does not end the string
		case b == '"':
			inString = !inString
		case inString:
			// Brackets in a string are text.
		case b == '{' || b == '[':
			depth++
			if depth > MaxDepth {
				return true
			}
		case b == '}' || b == ']':
			depth--
		}
	}
	return false
}
