package mcpwire

import (
	"encoding/json"

	"vet.invalid/vet/internal/text/jsonsize"
)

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

// CheckSize says how a message is too deep or has too many values to be read, if it does.
func CheckSize(message []byte) error {
	return jsonsize.Limits{Depth: MaxDepth, Values: MaxValues}.Check(message)
}

// Envelope returns the top level of a message that cannot be read as a whole, so that it can still be answered.
func Envelope(message []byte) Object { return AsObject(jsonsize.Outline(message)) }
