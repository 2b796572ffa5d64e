package checks

import (
	"strconv"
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
	right := c.missingRightIn(m.Result, m.Fields.Object("error"))
	if m.Method == "notifications/tasks" {
		right = c.missingRightIn(m.Fields.Object("params"), nil)
	}
	switch {
	case right == "":
		return forward(m)
	case m.IsReply():
		return replace(m, c.rights.deny(m.ID, right))
	}
	c.rights.deny("", right) // only to report it; the client is refused when it asks after the task
	return drop()
}

// urlElicitationRequired is the code of an error that asks the client to send its user to some URLs.
const urlElicitationRequired = -32042

// missingRightIn returns a right that a result, a task or an error needs and lacks, or "".
func (c grantedInput) missingRightIn(result, failure jsonrpc.Object) string {
	if !c.rights.has(elicitation) && (asksForURL(failure) || asksForURL(result.Object("error"))) {
		return elicitation
	}
	for key := range result {
		if !strings.EqualFold(key, "inputRequests") { // The client may ignore case.
			continue
		}
		requests := result.Object(key)
		for name := range requests {
			if right := c.missingRight(requests.Object(name)); right != "" {
				return right
			}
		}
	}
	return ""
}

func asksForURL(failure jsonrpc.Object) bool {
	for key, value := range failure {
		code, _ := strconv.ParseFloat(string(value), 64)
		if code == urlElicitationRequired && strings.EqualFold(key, "code") {
			return true
		}
	}
	return false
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
