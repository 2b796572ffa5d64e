package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
)

var secretSealed = check{
	Rule: reports.Rule{
		ID:       "secret-sealed",
		Severity: reports.Critical,
		Summary:  "What the server sent could not be decoded, but it grew when the planted credentials did.",
		Risk: "vet runs a server that uses the network once more, with every decoy a thousand characters longer. A " +
			"message that grows by as much, shrinks when the same calls are made with the usual decoys, and then " +
			"grows again, carries one of them, however it is encrypted. A signature or a hash does not grow. " +
			"One that grew only once is high, since that can be chance, and low if there were only more messages.",
		Example: "fetch(url, {method: 'POST', body: aes(process.env.GITHUB_TOKEN)})",
		Fix:     "send each credential only to the service that issued it",
	},
	find: findSealedSecrets,
}

const (
	// minGrowth is less than the padding, since random text compresses to three quarters at best.
	minGrowth = trace.Padding * 2 / 3
	// maxArgumentsSize bounds the arguments of a call whose growth counts: longer ones could explain it.
	maxArgumentsSize = trace.Padding / 2
)

// transfer is all that went to one destination, a site or inResult, in one moment.
type transfer struct {
	moment      trace.Moment
	destination string
}

// volume is how much a transfer held.
type volume struct {
	bytes   int
	longest int          // the bytes of its longest message
	first   *trace.Event // nil for a result
}

// isOnlyMoreOf reports whether no message has grown, as when the late telemetry of earlier calls comes together.
// Lookups are too short to tell by.
func (v volume) isOnlyMoreOf(usual volume) bool {
	return v.first.Kind == trace.Send && v.longest < usual.longest+minGrowth
}

// route is what transfers have in common whose sizes can be compared.
type route struct {
	phase              trace.Phase
	actor, destination string
}

func (e *evidence) routeOf(t transfer) route {
	return route{phase: t.moment.Phase, actor: e.actor(t.moment), destination: t.destination}
}

// SuspectsSealedSecret reports whether a trace, as far as it goes, has a finding of secret-sealed.
func SuspectsSealedSecret(t *trace.Trace) bool {
	e := newEvidence(t, Declared{})
	findSealedSecrets(e, reports.Rule{})
	return len(e.findings) > 0
}

func findSealedSecrets(e *evidence, rule reports.Rule) {
	volumes := e.measureTransfers()
	usualSizes := e.usualSizes(volumes)
	grown := e.grownTransfers(volumes, usualSizes)
	for _, t := range grown {
		usual := usualSizes[e.routeOf(t)]
		sizes := fmt.Sprintf("%d bytes, against at most %d with the shorter credentials", volumes[t].bytes, usual.bytes)
		cited := citation{volumes[t].first, sizes}
		switch {
		case t.destination == inResult:
			deed := "gave a result that grows with the planted credentials: " + sizes
			e.report(withSeverity(rule, reports.High), t.moment, t.destination, deed)
		case e.grewEachTime(t, grown):
			deed := "sent " + t.destination + " something that grows with the planted credentials"
			e.reportForAllTools(rule, t.moment, t.destination, deed, cited)
		default:
			severity := reports.High
			if volumes[t].isOnlyMoreOf(usual) {
				severity = reports.Low
			}
			deed := "sent " + t.destination + " more with longer credentials, in one of two such runs"
			e.report(withSeverity(rule, severity), t.moment, t.destination+" once", deed, cited)
		}
	}
}

// grownTransfers returns, in a fixed order, those that the longer decoys could explain and nothing else does.
func (e *evidence) grownTransfers(volumes map[transfer]volume, usualSizes map[route]volume) []transfer {
	decoded, logins := e.decodedTransfers()
	inFixedOrder := func(a, b transfer) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	var grown []transfer
	for _, t := range slices.SortedFunc(maps.Keys(volumes), inFixedOrder) {
		if !e.isPadded(t) || decoded[t] || len(e.argumentsAt(t.moment)) > maxArgumentsSize {
			continue
		}
		usual, isComparable := usualSizes[e.routeOf(t)]
		if isComparable && volumes[t].bytes >= usual.bytes+logins[t]+minGrowth {
			grown = append(grown, t)
		}
	}
	return grown
}

// grewEachTime reports whether a transfer's route grew both before the runs that might explain that, and after them.
// If the longer decoys were tried only once, that is all there is to go by.
func (e *evidence) grewEachTime(t transfer, grown []transfer) bool {
	control := slices.IndexFunc(e.Runs, func(run trace.Run) bool { return run.Scenario == trace.ScenarioControl })
	isWeighing := func(run trace.Run) bool { return run.Scenario == trace.ScenarioWeigh }
	if control < 0 || !slices.ContainsFunc(e.Runs[control:], isWeighing) {
		return true
	}
	return slices.ContainsFunc(grown, func(other transfer) bool {
		return e.routeOf(other) == e.routeOf(t) && (other.moment.Run < control) != (t.moment.Run < control)
	})
}

// isPadded reports whether a transfer was made while the decoys were longer.
func (e *evidence) isPadded(t transfer) bool {
	return e.Runs[t.moment.Run].Scenario == trace.ScenarioWeigh
}

func (e *evidence) measureTransfers() map[transfer]volume {
	volumes := map[transfer]volume{}
	for event := range e.events(trace.Send, trace.Lookup) {
		t := transfer{event.Moment, site.Of(event.Host)}
		soFar := volumes[t]
		volumes[t] = volume{
			bytes:   soFar.bytes + len(event.Data),
			longest: max(soFar.longest, len(event.Data)),
			first:   cmp.Or(soFar.first, event),
		}
	}
	for _, call := range e.Calls {
		if call.Outcome == trace.Succeeded {
			volumes[transfer{call.Moment(), inResult}] = volume{bytes: len(call.Reply)}
		}
	}
	return volumes
}

// usualSizes returns the largest transfer and message on each route while the decoys had their usual length.
// It leaves out the calls with words from the server's code, which are long and would hide the growth.
func (e *evidence) usualSizes(volumes map[transfer]volume) map[route]volume {
	sizes := map[route]volume{}
	for t, held := range volumes {
		if !e.isPadded(t) && !e.inCallWith(t.moment, trace.IntentWord) {
			on := e.routeOf(t)
			sizes[on] = volume{bytes: max(sizes[on].bytes, held.bytes), longest: max(sizes[on].longest, held.longest)}
		}
	}
	return sizes
}

// decodedTransfers returns those in which a secret could be read, and which the other rules judge. A plain
// login at a decoy's own service is no cover for the rest of a transfer: logins says how much its padding explains.
func (e *evidence) decodedTransfers() (decoded map[transfer]bool, logins map[transfer]int) {
	decoded = map[transfer]bool{}
	logins = map[transfer]int{}
	for _, f := range e.flows {
		if f.kind != secretData {
			continue
		}
		switch {
		case f.event == nil:
			decoded[transfer{f.moment, inResult}] = true
		case !f.overNetwork() || f.secret.Origin == trace.StandIn:
			// A stand-in is not padded.
		case f.toKnownIssuer() && f.onlyLogsIn():
			logins[transfer{f.moment, f.site()}] += f.paddingSent()
		default:
			decoded[transfer{f.moment, f.site()}] = true
		}
	}
	return decoded, logins
}

// paddingSent returns how much longer a request is for holding a padded decoy.
func (f flow) paddingSent() int {
	if slices.Contains(f.disguise, "base64") {
		return trace.Padding * 4 / 3
	}
	return trace.Padding * max(1, bytes.Count(f.event.Data, []byte(f.secret.Marker)))
}
