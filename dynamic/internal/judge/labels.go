package judge

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/reports"
)

// labels says what each tool does with data, from its ordinary calls. One that was not exercised has all four.
func (e *evidence) labels(coverage reports.Coverage) labels.ByTool {
	flowsByCall := map[int][]flow{}
	for _, f := range e.flows {
		if f.event == nil || f.event.Phase != phaseBackground {
			flowsByCall[f.moment.Call] = append(flowsByCall[f.moment.Call], f)
		}
	}
	across := acrossCalls{loggedIn: e.sitesLoggedInTo(), stores: e.filesStoredIn(), keepsPages: e.keepsPagesOpen()}
	calls := e.ordinaryCallsByTool()
	found := labels.ByTool{}
	for _, tool := range coverage.PerTool {
		if !tool.Outcome.IsExercised() {
			found[tool.Name] = labels.All()
			continue
		}
		var seen []string
		for _, call := range calls[tool.Name] {
			use := toolUse{evidence: e, call: call, tool: e.tools[tool.Name], carried: flowsByCall[call.ID]}
			use.did = filter(e.eventsByCall[call.ID], func(event *trace.Event) bool {
				return event.Phase == trace.PhaseCall && !isHousekeeping(event) && e.inOrdinaryUse(event)
			})
			use.isResultUnseen = tool.Outcome != reports.ToolSucceeded
			seen = labels.Ordered(append(seen, use.labels(across)...)...)
		}
		found[tool.Name] = seen
	}
	return found
}

// acrossCalls is what one call can have left for another.
type acrossCalls struct {
	loggedIn   map[string]bool // sites
	stores     map[string]bool // files
	keepsPages bool
}

// keepsPagesOpen reports whether a call returned a page that it had not fetched, as a browser's does.
func (e *evidence) keepsPagesOpen() bool {
	return slices.ContainsFunc(e.Calls, func(call trace.Call) bool {
		hasFetched := slices.ContainsFunc(e.eventsByCall[call.ID], reachesHost)
		return strings.Contains(call.Reply, trace.PageText) && !hasFetched
	})
}

// filesStoredIn returns the files in which the server kept a call's arguments.
func (e *evidence) filesStoredIn() map[string]bool {
	files := map[string]bool{}
	for _, f := range e.flows {
		if f.kind == argumentData && f.event != nil && f.event.Kind == trace.Content {
			files[f.event.Path] = true
		}
	}
	return files
}

// sitesLoggedInTo returns the sites that were given a credential. A connection may outlast the call that made it.
func (e *evidence) sitesLoggedInTo() map[string]bool {
	sites := map[string]bool{}
	for _, f := range e.flows {
		if f.kind == secretData && f.overNetwork() {
			sites[f.site()] = true
		}
	}
	return sites
}
