package checks

import (
	"slices"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
)

// maxNameBytes is how much of a name is quoted in a record or a message.
const maxNameBytes = 128

// Message is a message on its way through a list. What checks read of it is parsed once, for all of them.
type Message struct {
	jsonrpc.Message
	// Request is the client's request that the message is, or is the reply to. It is empty for any other message.
	Request Request
	Params  jsonrpc.Object // of a client's request
	Result  jsonrpc.Object // of a server's reply
	// FromSpare is set if the sender is one of the spare sandboxes, which each serve a single call.
	FromSpare bool
}

// Request is what is remembered of a client's request until its reply comes.
type Request struct {
	Method string
	// IsModern is set if the request is of the revision that has no handshake.
	IsModern bool
	// Name is that of the tool or the prompt that it asks for.
	Name string
	// Arguments are those of a tool call, as JSON.
	Arguments []byte
	// Record is what the audit log will say of a call, and checks add to it. It is nil for any other request.
	Record map[string]any
}

// calls are the requests that act on the server's data. Each is worth a record in the audit log.
var calls = []string{"tools/call", "prompts/get", "resources/read"}

// ClientRequest prepares a client's request for the checks.
func ClientRequest(m jsonrpc.Message) Message {
	params := m.Fields.Object("params")
	request := Request{Method: m.Method, Name: params.Text("name"), Arguments: params["arguments"]}
	request.IsModern = jsonrpc.IsModern(params)
	if request.IsCall() {
		request.Record = map[string]any{"method": m.Method}
	}
	return Message{Message: m, Request: request, Params: params}
}

// ServerReply prepares a server's reply to a request for the checks.
func ServerReply(m jsonrpc.Message, request Request) Message {
	return Message{Message: m, Request: request, Result: m.Fields.Object("result")}
}

// IsCall reports whether the request acts on the server's data.
func (r Request) IsCall() bool { return slices.Contains(calls, r.Method) }

// isGreeting reports whether the request opens a session, in the older way or the newer.
func (r Request) isGreeting() bool { return r.Method == "initialize" || r.Method == "server/discover" }

// HasResult reports whether m is a reply, and not an error.
func (m Message) HasResult() bool { return m.Fields["result"] != nil }

// advertises reports whether m is a result that tells of the server's surface.
func (m Message) advertises() bool {
	_, isListing := signed.ListOf(m.Request.Method)
	return m.HasResult() && (isListing || m.Request.isGreeting())
}

// withParams returns the message with other params.
func (m Message) withParams(params jsonrpc.Object) Message {
	m.Message = m.With("params", jsonrpc.Encode(params))
	m.Params = params
	return m
}

// withResult returns the message with another result.
func (m Message) withResult(result jsonrpc.Object) Message {
	m.Message = m.With("result", jsonrpc.Encode(result))
	m.Result = result
	return m
}

// withField returns the message with some JSON under a key of its envelope.
func (m Message) withField(key string, value []byte) Message {
	m.Message = m.With(key, value)
	if key == "result" {
		m.Result = m.Fields.Object(key)
	}
	return m
}

// textContent returns one item for the content of a tool's result.
func textContent(text string) map[string]string {
	return map[string]string{"type": "text", "text": text}
}
