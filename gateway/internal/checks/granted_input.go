package checks

import (
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// grantedInput is grantedRequest for the newest revision, in which a server asks for input inside a result:
//
//	{"inputRequests": {"confirm": {"method": "elicitation/create", "params": {...}}}}
type grantedInput struct {
	rights clientRights
}

func (c grantedInput) Check(m Message) Decision {
	if m.advertises() {
		return forward(m) // Only what was signed is kept of such a result.
	}
	for key := range m.Result {
		if !strings.EqualFold(key, "inputRequests") { // The client may ignore case.
			continue
		}
		requests := m.Result.Object(key)
		for name := range requests {
			if right := c.missingRight(requests.Object(name)); right != "" {
				return replace(m, c.rights.deny(m.ID, right))
			}
		}
	}
	return forward(m)
}

// missingRight returns the right for lack of which a request for input is refused, or "" if it may pass.
// A method that is unknown or ambiguous is refused whatever was granted.
func (c grantedInput) missingRight(request jsonrpc.Object) string {
	method := request.Text("method")
	isAmbiguous := request.LookAlike("method") != ""
	isAllowed := method == "roots/list" || c.rights.has(rightNeeded[method])
	switch {
	case isAllowed && !isAmbiguous:
		return ""
	case method == "elicitation/create":
		return elicitation
	default:
		return sampling
	}
}
