package checks

// grantedRequest refuses a server's request for sampling or elicitation, unless an admin granted that right.
type grantedRequest struct {
	rights clientRights
}

func (c grantedRequest) Check(m Message) Decision {
	right := rightNeeded[m.Method]
	if m.IsRequest() && !c.rights.has(right) {
		return refuse(c.rights.deny(m.ID, right))
	}
	return forward(m)
}
