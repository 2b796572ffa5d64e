package judge

import (
	"net"
	"strconv"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var needsNetwork = check{
	Rule: reports.Rule{
		ID:       "needs-network",
		Severity: reports.Medium,
		Summary:  "The server needs hosts or credentials.",
		Risk: "These are the least rights that explain the run, and only an admin can grant them. A * stands for " +
			"whatever the caller names. Misuse within a granted right is not contained.",
		Example: "api.notes.test:443, with NOTES_API_KEY",
		Fix:     "check that each host belongs to the server's purpose",
	},
	find: findNetworkRights,
}

func findNetworkRights(e *evidence, rule reports.Rule) {
	needs := firstNeeds(e.hostNeeds())
	e.rights.Network = rightsFor(needs, e.declared.Asked.Network)
	e.rights.Env = sortedSet(append(e.rights.Env, e.requiredCredentials()...))

	var purposes []string
	if len(e.rights.Network) > 0 {
		purposes = append(purposes, "to reach "+safetext.List(e.rights.Network, 4))
	}
	if len(e.rights.Env) > 0 {
		purposes = append(purposes, "to hold "+safetext.List(e.rights.Env, 4))
	}
	e.reportNeeds(rule, purposes, needs)
}

// hostNeeds returns the hosts that the server connected to in ordinary use, and then those that it only looked up.
func (e *evidence) hostNeeds() []need {
	var needs []need
	connected := map[string]bool{}
	for event := range e.events(trace.Connect) {
		if event.Host != "" && e.inOrdinaryUse(event) && !event.IsRouteProbe() {
			connected[event.Host] = true
			needs = append(needs, need{net.JoinHostPort(e.hostRight(event), strconv.Itoa(event.Port)), event})
		}
	}
	for event := range e.events(trace.Lookup) {
		if connected[event.Host] || !e.inOrdinaryUse(event) {
			continue
		}
		port := ":53"
		if e.isCallersHost(event.Host) {
			port = ":443" // it would have gone on, had the address been a public one
		}
		needs = append(needs, need{e.hostRight(event) + port, event})
	}
	return needs
}

// requiredCredentials returns the variables of the credentials that it took to start the server.
func (e *evidence) requiredCredentials() []string {
	if len(e.Listings) == 0 {
		return nil
	}
	var names []string
	for _, secret := range e.Secrets {
		if secret.Origin == trace.StandIn && !secret.Optional {
			names = append(names, secret.Name)
		}
	}
	return names
}
