// Package jsonrpc reads JSON-RPC messages so strictly that no other parser can find another meaning in them.
// It keeps each message's bytes, so that one which passes every check goes on exactly as it came.
package jsonrpc

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Message is one JSON-RPC message.
type Message struct {
	Raw    []byte
	Fields Object // nil in a message that the gateway wrote itself
	ID     string // as JSON, so with quotes if it is a string; empty for a notification
	Method string // empty for a reply
}

// envelopeKeys are all the keys that a message may have.
var envelopeKeys = []string{"jsonrpc", "id", "method", "params", "result", "error"}

// Parse reads one message, which keeps raw. If raw is a JSON object but not a valid message,
// the message that comes with the error still has its ID, so that a refusal can name it.
func Parse(raw []byte) (Message, error) {
	if err := mcpwire.CheckSize(raw); err != nil {
		return Message{}, err
	}
	fields, err := parseObject(raw)
	if err != nil {
		return Message{}, err
	}
	m := Message{Raw: raw, Fields: fields, ID: CanonicalID(fields["id"]), Method: fields.Text("method")}
	for key := range fields {
		if !slices.Contains(envelopeKeys, key) {
			return m, errors.New("it has a key that JSON-RPC does not")
		}
	}
	if !m.hasOneKind() {
		return m, errors.New("it is not a request, a notification or a reply")
	}
	return m, nil
}

// hasOneKind reports whether m is exactly one of a request, a notification, a result and an error.
func (m Message) hasOneKind() bool {
	hasID := m.Fields["id"] != nil
	hasResult := m.Fields["result"] != nil
	hasError := m.Fields["error"] != nil && m.Fields["error"].Kind() != 'n'
	switch {
	case hasID && m.ID == "": // The id is neither a string nor a number.
		return false
	case m.Fields["method"] != nil:
		return m.Method != "" && !hasResult && !hasError
	default:
		return hasID && hasResult != hasError
	}
}

// IsRequest reports whether m awaits a reply.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != "" }

// IsNotification reports whether m has a method but awaits no reply.
func (m Message) IsNotification() bool { return m.Method != "" && m.ID == "" }

// IsReply reports whether m is a result or an error.
func (m Message) IsReply() bool { return m.Method == "" }

// CanonicalID returns an id in one fixed spelling, or "" if it is neither a string nor a number.
// A server writes back the id that it decoded, so "\u0061" may return as "a".
func CanonicalID(value []byte) string {
	switch jsontext.Value(value).Kind() {
	case '"':
		return string(Encode(decodeString(value)))
	case '0':
		return string(value)
	default:
		return ""
	}
}

// With returns a copy of a parsed message that has value under key.
func (m Message) With(key string, value []byte) Message {
	m.Fields = maps.Clone(m.Fields)
	m.Fields[key] = value
	m.Raw = Encode(m.Fields)
	m.ID = CanonicalID(m.Fields["id"])
	return m
}

// Line returns the message as one line of a stream. JSON allows line breaks between its tokens,
// where some readers would split the message, so each is replaced by a space.
func (m Message) Line() []byte {
	line := make([]byte, 0, len(m.Raw)+1)
	line = append(line, m.Raw...)
	if bytes.ContainsAny(line, "\r\n") {
		line = bytes.ReplaceAll(line, []byte("\n"), []byte(" "))
		line = bytes.ReplaceAll(line, []byte("\r"), []byte(" "))
	}
	return append(line, '\n')
}

// TrimLine returns a line of a stream without a byte order mark and the space around it.
func TrimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
}

// IsBatch reports whether raw starts as a batch of messages does.
func IsBatch(raw []byte) bool { return bytes.HasPrefix(raw, []byte("[")) }

// SplitBatch returns the messages of a batch, and whether raw is one.
// It lets a repeated key through, so that Parse can refuse just the message that has it.
func SplitBatch(raw []byte) ([]jsontext.Value, bool) {
	if !IsBatch(raw) || mcpwire.CheckSize(raw) != nil {
		return nil, false
	}
	var batch []jsontext.Value
	err := json.Unmarshal(raw, &batch, Options, jsontext.AllowDuplicateNames(true))
	return batch, err == nil
}
