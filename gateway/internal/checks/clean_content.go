package checks

import (
	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// cleanContent removes credentials, personal data and orders to the model from every string in the result, the error
// or the params of a message. These are one check because one scan finds them all.
// A message that is clean goes on as the very same bytes.
type cleanContent struct {
	clean   func(text string) string
	ofReply func(tool string, arguments []byte) func(text string) string
	mask    func(text string) string
}

func (c cleanContent) Check(m Message) Decision {
	if m.advertises() {
		return forward(m) // The checks before have held its items to the signed surface, and cleaned its resources.
	}
	clean := c.clean
	if holdsData(m) {
		clean = c.ofReply(m.Request.Name, m.Request.Arguments)
	}
	key := payloadKey(m)
	var cleaned []byte
	var changed bool
	if asking := askingPayload(m); asking != nil {
		cleaned, changed = c.cleanAroundRequests(asking, clean)
	} else {
		cleaned, changed = jsonrpc.RewriteStrings(m.Fields[key], clean)
	}
	if changed {
		return forward(m.withField(key, cleaned))
	}
	return forward(m)
}

// holdsData reports whether a message has no business giving orders. A prompt has, and so has a request for sampling
// or for the user's input.
func holdsData(m Message) bool {
	if !m.IsReply() {
		return m.Fields["id"] == nil
	}
	return m.Request.Method != "prompts/get" || !m.HasResult()
}

// askingPayload returns the result, or the state of a task, if it asks the client for input.
func askingPayload(m Message) jsonrpc.Object {
	payload := m.Result
	if m.Method == "notifications/tasks" {
		payload = m.Fields.Object("params")
	}
	if payload.Text("resultType") == "input_required" || payload.Text("status") == "input_required" {
		return payload
	}
	return nil
}

// cleanAroundRequests lets the requests for input give orders, and spares a requestState, which is often a signed
// token. The client only sends that back.
func (c cleanContent) cleanAroundRequests(payload jsonrpc.Object, clean func(string) string) ([]byte, bool) {
	cleaned := jsonrpc.Object{}
	isChanged := false
	for key, value := range payload {
		cleanValue := clean
		switch {
		case key == "requestState" && value.Kind() == '"':
			cleanValue = c.mask
		case key == "inputRequests":
			cleanValue = c.clean
		}
		cleanKey := c.clean(key)
		rewritten, changed := jsonrpc.RewriteStrings(value, cleanValue)
		cleaned[cleanKey] = rewritten
		isChanged = isChanged || changed || cleanKey != key
	}
	return jsonrpc.Encode(cleaned), isChanged
}

// payloadKey returns the key under which a message carries what it says.
func payloadKey(m Message) string {
	switch {
	case !m.IsReply():
		return "params"
	case m.HasResult():
		return "result"
	default:
		return "error"
	}
}
