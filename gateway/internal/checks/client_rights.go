package checks

import (
	"fmt"
	"slices"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/violation"
)

// The rights that a server needs to ask something of the client. Each is also the name of a client's capability.
const (
	sampling    = "sampling"
	elicitation = "elicitation"
)

// rightNeeded holds the right that each of a server's requests needs.
var rightNeeded = map[string]string{
	"sampling/createMessage": sampling,
	"elicitation/create":     elicitation,
}

// clientRights is what an admin has allowed the server to ask of the client.
type clientRights struct {
	granted []string
	entry   string
	report  func(violation.Violation) bool
}

func (r clientRights) has(right string) bool { return slices.Contains(r.granted, right) }

// deny reports that the server asked without a right, and returns the error reply for an id.
func (r clientRights) deny(id, right string) jsonrpc.Message {
	what := fmt.Sprintf("refused a %s request. %s", right, violation.GrantHint(r.entry, "client="+right))
	r.report(violation.Violation{Blame: violation.Anyone, Kind: "request", What: what})
	return jsonrpc.Errorf(id, jsonrpc.MethodNotFound, "%s is not approved for this server", right)
}
