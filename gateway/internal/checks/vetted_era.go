package checks

import (
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
)

// vettedEra answers server/discover for a server that did not under vetting, and the client then greets it in the
// older way. Some such servers never reply to a method that they do not know, or stop on it.
type vettedEra struct {
	surface *signed.Surface
}

func (c vettedEra) Check(m Message) Decision {
	if m.Method == "server/discover" && c.surface.LacksModern() {
		return refuse(jsonrpc.Errorf(m.ID, jsonrpc.MethodNotFound, "Method not found"))
	}
	return forward(m)
}
