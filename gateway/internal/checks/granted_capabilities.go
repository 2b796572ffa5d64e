package checks

import (
	"maps"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// grantedCapabilities hides from the server those capabilities of the client that it has no right to use.
// It also replaces the client's roots with the gateway's, which are the granted folders.
type grantedCapabilities struct {
	rights     clientRights
	offerRoots bool
}

func (c grantedCapabilities) Check(m Message) Decision {
	if meta := m.Params.Object("_meta"); meta[jsonrpc.CapabilitiesKey] != nil {
		meta[jsonrpc.CapabilitiesKey] = jsonrpc.Encode(c.keepGranted(meta.Object(jsonrpc.CapabilitiesKey), `{}`))
		return forward(withParam(m, "_meta", meta))
	}
	if m.Method != "initialize" || m.Params == nil {
		return forward(m)
	}
	capabilities := c.keepGranted(m.Params.Object("capabilities"), `{"listChanged":true}`)
	return forward(withParam(m, "capabilities", capabilities))
}

func (c grantedCapabilities) keepGranted(offered jsonrpc.Object, ownRoots string) jsonrpc.Object {
	kept := jsonrpc.Object{}
	for name, value := range offered {
		needsRight := name == sampling || name == elicitation
		if !needsRight || c.rights.has(name) {
			kept[name] = value
		}
	}
	delete(kept, "roots")
	if c.offerRoots {
		kept["roots"] = []byte(ownRoots)
	}
	return kept
}

func withParam(m Message, key string, value jsonrpc.Object) Message {
	params := maps.Clone(m.Params)
	params[key] = jsonrpc.Encode(value)
	return m.withParams(params)
}
