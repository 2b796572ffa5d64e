package checks

import (
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
)

// signedSchema refuses a call whose arguments do not fit the tool's signed schema.
type signedSchema struct {
	surface *signed.Surface
}

func (c signedSchema) Check(m Message) Decision {
	if m.Request.Method != "tools/call" {
		return forward(m)
	}
	arguments := m.Params["arguments"]
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = []byte("{}")
	}
	mismatch := c.surface.Mismatch(m.Params.Text("name"), arguments)
	if mismatch == "" {
		return forward(m)
	}
	// The refusal is a result and not an error, so that the model reads it and can correct itself.
	text := "vet: the arguments do not fit the approved schema: " + mismatch
	return refuse(jsonrpc.TextResult(m.ID, text, true, m.Request.IsModern))
}
