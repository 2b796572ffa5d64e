package checks

import (
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/violation"
)

// exactKeys refuses a call with a key such as "Name". A server that ignores
// case could obey that key, while the gateway had checked "name".
type exactKeys struct {
	report func(violation.Violation) bool
}

func (c exactKeys) Check(m Message) Decision {
	if !m.Request.IsCall() {
		return forward(m)
	}
	key := m.Params.LookAlike("name", "arguments", "uri")
	if key == "" {
		return forward(m)
	}
	c.report(violation.Violation{
		Blame: violation.Anyone,
		Kind:  "protocol",
		What:  "refused a message from the client: a key differs from the protocol's only in case",
	})
	return refuse(jsonrpc.Errorf(m.ID, jsonrpc.InvalidParams, "the key %q is refused", key))
}
