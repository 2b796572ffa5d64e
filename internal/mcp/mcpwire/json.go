package mcpwire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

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

// member matches the start of one of a message's own keys, with its value if that is an id.
var member = regexp.MustCompile(`[{,]\s*"(jsonrpc|method|result|error|id)"\s*:\s*("[^"\\]{0,200}"|-?\d{1,20})?`)

// Envelope returns the top level of a message that cannot be read as a whole, so that it can still be answered.
// Each object and array in it is {}.
func Envelope(message []byte) Object {
	outline := jsonsize.Outline(message)
	if fields := AsObject(outline); fields != nil {
		return fields
	}
	// Even the top level is not JSON, as in {"id": 7, "result": NaN}.
	fields := Object{}
	for _, match := range member.FindAllSubmatch(outline, -1) {
		fields[string(match[1])] = json.RawMessage(cmp.Or(string(match[2]), "{}"))
	}
	return fields
}

// IsReply reports whether an envelope is meant as a reply. A line of a log may have an id too.
func IsReply(envelope Object) bool {
	isOfProtocol := envelope.Has("jsonrpc") || envelope["result"] != nil || envelope.Has("error")
	return isOfProtocol && !envelope.Has("method")
}

// errorReply returns a reply that vet gives in a server's place.
func errorReply(id []byte, message string) []byte {
	const internalError = -32603
	failure, _ := json.Marshal(map[string]any{"code": internalError, "message": "vet: " + message})
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id, failure)
}
