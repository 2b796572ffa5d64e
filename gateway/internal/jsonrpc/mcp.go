package jsonrpc

import "fmt"

// Where, in its _meta, a request of the revision that has no handshake names that, and the client's capabilities.
const (
	RevisionKey     = "io.modelcontextprotocol/protocolVersion"
	CapabilitiesKey = "io.modelcontextprotocol/clientCapabilities"
)

// IsModern reports whether a request with some params is of that revision.
func IsModern(params Object) bool { return params.Object("_meta")[RevisionKey] != nil }

// TextResult returns the gateway's own result of a tool call.
func TextResult(id, text string, isError, isModern bool) Message {
	result := map[string]any{"isError": isError, "content": []any{map[string]string{"type": "text", "text": text}}}
	if isModern {
		result["resultType"] = "complete"
	}
	return Result(id, result)
}

// Notification returns one of the gateway's own that has no params.
func Notification(method string) Message {
	return Message{Raw: fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q}`, method), Method: method}
}

// Cancellation returns the notification that cancels the request with an id.
func Cancellation(id string) Message {
	const method = "notifications/cancelled"
	raw := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s}}`, method, id)
	return Message{Raw: raw, Method: method}
}
