package checks

import (
	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// serverInfoKey is where, in a result's _meta, the reply to server/discover names the server.
const serverInfoKey = "io.modelcontextprotocol/serverInfo"

// signedOpening answers a greeting with what was signed, in place of whatever the server says of itself now.
type signedOpening struct {
	surface *signed.Surface
	report  func(violation.Violation) bool
}

func (c signedOpening) Check(m Message) Decision {
	if !m.HasResult() || !m.Request.isGreeting() {
		return forward(m)
	}
	opening := c.surface.Opening()
	hasInstructions := m.Result.Text("instructions") != ""
	instructions, areSigned := c.surface.Instructions(m.Result["instructions"])
	if hasInstructions && !areSigned {
		c.report(violation.Violation{
			Blame: violation.Server,
			Kind:  "surface",
			What:  "withheld its instructions, which have changed since it was approved",
		})
	}

	shown := protocolFields(m.Result)
	for key, value := range opening {
		shown[key] = jsontext.Value(value)
	}
	if instructions != nil {
		shown["instructions"] = instructions
	}
	// The server may have been vetted under the other way of greeting, which names it in another place.
	if m.Request.Method == "initialize" {
		shown["serverInfo"] = serverInfo(opening)
	} else {
		delete(shown, "serverInfo")
		if opening["_meta"] == nil {
			shown["_meta"] = jsonrpc.Encode(jsonrpc.Object{serverInfoKey: serverInfo(opening)})
		}
	}
	return forward(m.withResult(shown))
}

// serverInfo returns the server's signed name and version, from either kind of opening.
func serverInfo(opening mcpwire.Object) []byte {
	if info := opening["serverInfo"]; len(info) > 0 {
		return info
	}
	if info := mcpwire.AsObject(opening["_meta"])[serverInfoKey]; len(info) > 0 {
		return info
	}
	return []byte(`{"name":"server","version":""}`)
}
