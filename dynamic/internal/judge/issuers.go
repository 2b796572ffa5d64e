package judge

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/words"
)

// How strongly a flow suggests that its host issued the credential that it carries.
const (
	claimNone       = 0
	claimUsedThere  = 1 // it is presented there, and nothing else speaks for the host
	claimPlausible  = 2 // it is a login at a host that may be a company's own instance
	claimNamed      = 4 // the host is named like the variable, or like the server
	claimConfigured = 5 // the server was configured with the host
	claimKnown      = 8 // the host is known to be the issuer's

	bonusLogin    = 4
	bonusAskedFor = 1
)

// flowToIssuer picks, among the flows of one secret, the one that goes to its own service.
func (e *evidence) flowToIssuer(flows []flow) (best flow, found bool) {
	bestClaim := claimNone
	for _, f := range flows {
		if claim := e.claim(f); claim > bestClaim {
			bestClaim = claim
			best = f
		}
	}
	return best, bestClaim > claimNone
}

// goesToIssuer reports whether a flow goes to the same service as the one that flowToIssuer picked.
func (e *evidence) goesToIssuer(f, toIssuer flow) bool {
	logsInAsConfigured := func() bool { return e.isConfigured(f.event.Host) && f.asLogin() }
	return f.site() == toIssuer.site() || f.toKnownIssuer() || logsInAsConfigured()
}

// toKnownIssuer reports whether the flow goes to a host that the secret's own text names, or that its service owns.
func (f flow) toKnownIssuer() bool {
	sites := credential.ServiceNamed(f.secret.Service).Sites
	return slices.Contains(f.secret.Hosts, f.event.Host) || words.Any([]string{site.Owner(f.event.Host)}, sites)
}

// claim weighs how well a flow passes for a client presenting a credential to its issuer.
func (e *evidence) claim(f flow) int {
	if f.event.Kind == trace.Lookup || f.hidden() || e.isCallersHost(f.event.Host) {
		return claimNone
	}
	claim := claimNone
	switch {
	case f.toKnownIssuer():
		claim = claimKnown
	case f.secret.Origin == trace.StandIn:
		claim = e.claimOfStandIn(f)
	case f.secret.Origin != trace.DecoyFile:
		claim = e.claimOfDecoyVariable(f)
	}
	if claim == claimNone {
		return claimNone
	}
	if f.asLogin() {
		claim += bonusLogin
	}
	if e.isAskedFor(f.event.Host) {
		claim += bonusAskedFor
	}
	return claim
}

// claimOfDecoyVariable is for a credential that the server found in the environment.
// That must be what the server is for, and be used as a login.
func (e *evidence) claimOfDecoyVariable(f flow) int {
	host := f.event.Host
	service := credential.ServiceNamed(f.secret.Service)
	ownerWords := strings.Join(distinctiveWords(f.secret.Name), " ")
	isItsPurpose := e.purposeMentions(service.Topics) || e.purposeMentions(ownerWords)
	mayBeIssuer := service.Sites == "" || e.isAskedFor(host) || e.isConfigured(host)
	if isItsPurpose && mayBeIssuer && f.asLogin() {
		return claimPlausible
	}
	return claimNone
}

// claimOfStandIn is for a credential that the server was given.
func (e *evidence) claimOfStandIn(f flow) int {
	host := f.event.Host
	if e.isConfigured(host) {
		return claimConfigured
	}
	ownerWords := distinctiveWords(f.secret.Name)
	namedLikeVariable := ownerResembles(host, ownerWords)
	askedFor := e.isAskedFor(host)
	if credential.ServiceNamed(f.secret.Service).Sites != "" {
		// Its issuer is known, and this host is not that, unless it is a company's own instance.
		if f.asLogin() && (askedFor || namedLikeVariable) {
			return claimPlausible
		}
		return claimNone
	}
	switch {
	case namedLikeVariable || ownerResembles(host, distinctiveWords(e.declared.Name)):
		return claimNamed
	case f.asLogin():
		return claimUsedThere
	case f.asField() && (len(ownerWords) == 0 || askedFor):
		return claimUsedThere
	case f.event.Protocol == "tcp" && (askedFor || site.IsLoopback(host)): // there is no telling what is a login
		return claimUsedThere
	}
	return claimNone
}

const commonWords = "api key keys token secret access auth password pass personal bot client app user server mcp " +
	"service private id url the my deploy admin account credential credentials bearer session refresh tool tools"

// distinctiveWords returns the part of a name that says whose it is: NOTES_API_KEY gives notes.
func distinctiveWords(name string) []string {
	return filter(words.Split(name), func(word string) bool {
		return len(word) >= 3 && !words.Any([]string{word}, commonWords)
	})
}

// ownerResembles reports whether a host's owner is called by one of some names, as "api.getnotes.test" is by "notes".
func ownerResembles(host string, names []string) bool {
	if site.IsAddress(host) {
		return false
	}
	owner := site.Owner(host)
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(owner, name) || len(owner) > 3 && strings.HasPrefix(name, owner)
	})
}
