package checks

import (
	"maps"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// cleanContent removes credentials, personal data and orders to the model from every string in the result, the error
// or the params of a message. These are one check because one scan finds them all.
// A message that is clean goes on as the very same bytes.
type cleanContent struct {
	clean func(text string) string
	mask  func(text string) string
}

func (c cleanContent) Check(m Message) Decision {
	if m.advertises() {
		return forward(m) // The checks before have held its items to the signed surface, and cleaned its resources.
	}
	if m.Result.Text("resultType") == "input_required" && m.Result["requestState"].Kind() == '"' {
		return forward(c.cleanAroundState(m))
	}
	key := payloadKey(m)
	if cleaned, changed := jsonrpc.RewriteStrings(m.Fields[key], c.clean); changed {
		return forward(m.withField(key, cleaned))
	}
	return forward(m)
}

// cleanAroundState spares a requestState, which is often a signed token. The client only sends it back.
func (c cleanContent) cleanAroundState(m Message) Message {
	rest := maps.Clone(m.Result)
	delete(rest, "requestState")
	cleaned, _ := jsonrpc.RewriteStrings(jsonrpc.Encode(rest), c.clean)
	result := jsonrpc.Object{"result": cleaned}.Object("result")
	result["requestState"], _ = jsonrpc.RewriteStrings(m.Result["requestState"], c.mask)
	return m.withResult(result)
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
