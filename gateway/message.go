package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// JSON-RPC's codes.
const (
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	internalError  = -32603
)

// JavaScript cuts strings between surrogates, and sends the halves.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true), jsontext.PreserveRawStrings(true))

// object is read by exact key, and refuses a key that occurs twice at any depth: parsers disagree on which counts.
type object map[string]jsontext.Value

func readObject(raw []byte) (o object, err error) {
	if err = json.Unmarshal(raw, &o, lenient); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, errors.New("a key occurs twice in it")
	} else if err != nil || o == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return o, nil
}

func (o object) text(key string) (text string) {
	if o[key].Kind() == '"' {
		_ = json.Unmarshal(o[key], &text, lenient)
	}
	return text
}

func (o object) inner(key string) object {
	inner, _ := readObject(o[key])
	return inner
}

func encode(value any) []byte {
	text, _ := json.Marshal(value, lenient) // all that is given here was decoded, or is plain data
	return text
}

// lookAlike returns a key that some parsers would take for one of some names, though it is not.
func (o object) lookAlike(names ...string) string {
	for key := range o {
		if !slices.Contains(names, key) && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) }) {
			return key
		}
	}
	return ""
}

// message is one JSON-RPC message, as it came.
type message struct {
	raw    []byte
	fields object
	id     string // as written; empty for a notification
	method string // empty for a reply
}

var envelope = []string{"jsonrpc", "id", "method", "params", "result", "error"}

func readMessage(raw []byte) (m message, err error) {
	if mcpwire.TooDeep(raw) {
		return m, fmt.Errorf("it nests more than %d deep", mcpwire.MaxDepth)
	}
	if m.fields, err = readObject(raw); err != nil {
		return m, err
	}
	m.raw, m.id, m.method = raw, idOf(m.fields["id"]), m.fields.text("method")
	parts := 0
	for key, value := range m.fields {
		if !slices.Contains(envelope, key) {
			return m, errors.New("it has a key that JSON-RPC does not")
		} else if key == "method" || key == "result" || key == "error" && value.Kind() != 'n' {
			parts++
		}
	}
	if parts != 1 || m.fields["method"] != nil && m.method == "" || m.id == "" && (m.method == "" || m.fields["id"] != nil) {
		return m, errors.New("it is not a request, a notification or a reply")
	}
	return m, nil
}

// idOf spells an id in one way, since a server writes back what it decoded.
func idOf(value jsontext.Value) string {
	if value.Kind() == '"' {
		return string(encode(object{"": value}.text("")))
	} else if value.Kind() == '0' {
		return string(value)
	}
	return ""
}

// with returns the message with another value under a key.
func (m message) with(key string, value []byte) message {
	m.fields = maps.Clone(m.fields)
	m.fields[key] = value
	m.raw, m.id = encode(m.fields), idOf(m.fields["id"])
	return m
}

// line is the message for a stream. Outside strings, where alone it can stand, a line break is only space, and some readers would split there.
func (m message) line() []byte {
	line := append(make([]byte, 0, len(m.raw)+1), m.raw...)
	if bytes.ContainsAny(line, "\r\n") {
		line = bytes.ReplaceAll(bytes.ReplaceAll(line, []byte("\n"), []byte(" ")), []byte("\r"), []byte(" "))
	}
	return append(line, '\n')
}

func reply(id, key string, value any) message {
	if id == "" {
		id = "null"
	}
	return message{raw: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, id, key, encode(value)), id: id}
}

func refusal(id string, code int, format string, values ...any) message {
	return reply(id, "error", map[string]any{"code": code, "message": "vet: " + fmt.Sprintf(format, values...)})
}

// rewriteStrings replaces each key and string that change returns otherwise. It returns nil if none was.
func rewriteStrings(raw []byte, change func(text string) string) (rewritten []byte) {
	done := 0
	for at := 0; ; {
		opening := bytes.IndexByte(raw[at:], '"')
		if opening < 0 {
			break
		}
		start := at + opening
		for at = start + 1; raw[at] != '"'; at++ { // it is valid JSON, so the string ends
			if raw[at] == '\\' {
				at++
			}
		}
		at++
		plain, _ := jsontext.AppendUnquote(nil, raw[start:at])
		if text := string(plain); len(text) > 0 {
			if changed := change(text); changed != text {
				rewritten, _ = jsontext.AppendQuote(append(rewritten, raw[done:start]...), changed)
				done = at
			}
		}
	}
	if rewritten == nil {
		return nil
	}
	return append(rewritten, raw[done:]...)
}
