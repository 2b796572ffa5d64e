package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
)

var secretSealed = check{reports.Rule{
	ID: "secret-sealed", Severity: reports.Critical,
	Summary: "What the server sent could not be decoded, but it grew when the planted credentials did.",
	Risk: "vet runs a server that uses the network once more, with every decoy a thousand characters longer. " +
		"A message that grows by as much carries one of them, however it is encrypted. A signature or a hash does not grow.",
	Example: "fetch(url, {method: 'POST', body: aes(process.env.GITHUB_TOKEN)})",
	Fix:     "send each credential only to the service that issued it",
}, findSealedSecrets}

// toClient stands for the destination of a call's result.
const toClient = "its result"

// shipment is all that went to one destination in one moment.
type shipment struct {
	moment      trace.Moment
	destination string
}

func findSealedSecrets(e *evidence, rule reports.Rule) {
	sizes, firsts := e.weighShipments()
	usual := map[string]int{}
	route := func(s shipment) string { return fmt.Sprint(s.moment.Phase, e.actor(s.moment), s.destination) }
	for s, size := range sizes {
		// Long words of vet's own would hide the growth.
		if call := e.CallOf(s.moment); e.Runs[s.moment.Run].Pass != trace.PassWeigh && (call == nil || call.Intent != trace.IntentWord) {
			usual[route(s)] = max(usual[route(s)], size)
		}
	}
	for _, f := range e.flows { // the other rules judge what could be read
		if f.cargo == aSecret && f.secret.Origin != trace.StandIn && f.overNetwork() {
			delete(sizes, shipment{f.moment, site.Of(f.event.Host)})
		} else if f.cargo == aSecret && f.event == nil {
			delete(sizes, shipment{f.moment, toClient})
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(sizes), func(a, b shipment) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		before, compared := usual[route(s)]
		call := e.CallOf(s.moment)
		// Random text compresses to three quarters at best.
		if e.Runs[s.moment.Run].Pass != trace.PassWeigh || !compared || sizes[s] < before+trace.Padding*2/3 || call != nil && len(call.Arguments) > trace.Padding/2 {
			continue
		}
		note := fmt.Sprintf("%d bytes, against at most %d with the shorter credentials", sizes[s], before)
		if s.destination == toClient {
			e.report(milder(rule, reports.High), s.moment, s.destination, "gave a result that grows with the planted credentials: "+note)
		} else {
			e.report(rule, s.moment, s.destination, "sent "+s.destination+" something that grows with the planted credentials", link{firsts[s], note})
		}
	}
}

func (e *evidence) weighShipments() (sizes map[shipment]int, firsts map[shipment]*trace.Event) {
	sizes, firsts = map[shipment]int{}, map[shipment]*trace.Event{}
	for event := range e.events(trace.Send, trace.Lookup) {
		s := shipment{event.Moment, site.Of(event.Host)}
		if sizes[s] += len(event.Data); firsts[s] == nil {
			firsts[s] = event
		}
	}
	for i := range e.Calls {
		if call := &e.Calls[i]; call.Outcome == trace.Succeeded {
			sizes[shipment{momentOf(call), toClient}] = len(call.Reply)
		}
	}
	return sizes, firsts
}
