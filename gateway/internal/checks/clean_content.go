package checks

import "vet.invalid/vet/gateway/internal/jsonrpc"

// cleanContent removes credentials, personal data and orders to the model from every string in the result, the error
// or the params of a message. These are one check because one scan finds them all.
// A message that is clean goes on as the very same bytes.
type cleanContent struct {
	clean func(text string) string
}

func (c cleanContent) Check(m Message) Decision {
	if m.advertises() {
		return forward(m) // The checks before have held its items to the signed surface, and cleaned its resources.
	}
	key := payloadKey(m)
	if cleaned, changed := jsonrpc.RewriteStrings(m.Fields[key], c.clean); changed {
		return forward(m.withField(key, cleaned))
	}
	return forward(m)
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
