package jsonrpc

import "fmt"

// The error codes of JSON-RPC.
const (
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Result returns the gateway's own successful reply to the request with an id.
func Result(id string, result any) Message { return reply(id, "result", result) }

// Errorf returns the gateway's own error reply to the request with an id, which is empty if it is not known.
func Errorf(id string, code int, format string, values ...any) Message {
	return reply(id, "error", map[string]any{"code": code, "message": "vet: " + fmt.Sprintf(format, values...)})
}

func reply(id, key string, value any) Message {
	if id == "" {
		id = "null"
	}
	return Message{Raw: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, id, key, Encode(value)), ID: id}
}
