package checks

import (
	"fmt"
	"slices"

	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/mcp/apps"
)

// grantedApp takes out of an App's content policy and permissions what an admin has not granted.
type grantedApp struct {
	granted []string
	// isUnbound is set for an approval from before Apps had rights, whose Apps go on working as they did.
	isUnbound bool
	entry     string
	report    func(violation.Violation) bool
}

func (c grantedApp) Check(m Message) Decision {
	if c.isUnbound {
		return forward(m)
	}
	key := payloadKey(m)
	if limited := apps.Limit(m.Fields[key], c.allows); limited != nil {
		return forward(m.withField(key, limited))
	}
	return forward(m)
}

func (c grantedApp) allows(right string) bool {
	if slices.Contains(c.granted, right) {
		return true
	}
	what := fmt.Sprintf("withheld %q from its App. %s", right, violation.GrantHint(c.entry, "app="+right))
	c.report(violation.Violation{Blame: violation.Anyone, Kind: "request", What: what})
	return false
}
