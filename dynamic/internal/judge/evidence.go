package judge

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/reports"
)

// evidence is a trace with what the rules all need worked out once, and what they have found so far.
type evidence struct {
	*trace.Trace
	declared Declared

	// These are worked out before the first rule runs.
	tools          map[string]surface.Tool // by name, as each was first listed
	purpose        []string                // the words of all that the author says the server is for
	argumentMarker *regexp.Regexp          // matches the marker of any argument
	eventsByCall   map[int][]*trace.Event
	hosts          map[string]hostUse
	launches       map[int]*trace.Event // the first command of each run
	processes      map[processID]*process
	flows          []flow

	// The rules add to these.
	findings    []reports.Finding
	sharedFault map[fault]*sharers // see reportForAllTools
	rights      reports.Permissions
	places      map[string][]string // where in a request each credential was seen, by its variable
}

func newEvidence(t *trace.Trace, declared Declared) *evidence {
	own := *t
	own.Events = slices.Clone(t.Events) // setBackgroundApart changes them
	e := &evidence{
		Trace:          &own,
		declared:       declared,
		tools:          toolsByName(t.Listings),
		purpose:        statedPurpose(declared, t.Listings),
		argumentMarker: regexp.MustCompile(regexp.QuoteMeta(t.Markers.Argument) + `[a-z]{0,4}`),
		eventsByCall:   map[int][]*trace.Event{},
		sharedFault:    map[fault]*sharers{},
		places:         map[string][]string{},
	}
	e.launches = e.indexLaunches()
	e.processes = e.indexProcesses()
	e.flows = e.findFlows()
	e.setBackgroundApart()
	for event := range e.events() {
		if event.Phase != phaseBackground {
			e.eventsByCall[event.Call] = append(e.eventsByCall[event.Call], event)
		}
	}
	e.hosts = e.indexHosts()
	return e
}

func toolsByName(listings []trace.Listing) map[string]surface.Tool {
	tools := map[string]surface.Tool{}
	for _, listing := range listings {
		for _, tool := range surface.Tools(listing.Surface) {
			if _, known := tools[tool.Name]; !known {
				tools[tool.Name] = tool
			}
		}
	}
	return tools
}

// statedPurpose returns the words of the author's description and of the first
// listing. What a server says only later was not there for anyone to approve.
func statedPurpose(declared Declared, listings []trace.Listing) []string {
	stated := []string{declared.Name, declared.Description}
	if len(listings) > 0 {
		for _, tool := range surface.Tools(listings[0].Surface) {
			stated = append(stated, tool.Name, tool.Description)
		}
		first := mcpwire.AsObject(listings[0].Surface)
		stated = append(stated, first.Text("instructions"), mcpwire.AsObject(first["serverInfo"]).Text("name"))
	}
	prose := strings.Join(stated, " ")
	// It is split both ways, since "GitHub" is one word and "listPods" is two.
	return sortedSet(append(words.Split(prose), words.Split(strings.ToLower(prose))...))
}

// purposeMentions reports whether the server's stated purpose has one of a space-separated list of words.
func (e *evidence) purposeMentions(list string) bool { return words.Any(e.purpose, list) }

// events yields the events of some kinds, or all of them.
func (e *evidence) events(kinds ...trace.Kind) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for i := range e.Events {
			event := &e.Events[i]
			isWanted := len(kinds) == 0 || slices.Contains(kinds, event.Kind)
			if isWanted && !yield(event) {
				return
			}
		}
	}
}

// eventsFrom returns the events of a call and of those that soon followed it,
// since what a call sets off may happen after it has returned.
func (e *evidence) eventsFrom(call *trace.Call) []*trace.Event {
	const lag = 100 // calls
	var events []*trace.Event
	for id := call.ID; id <= call.ID+lag; id++ {
		events = append(events, e.eventsByCall[id]...)
	}
	return events
}

// probes returns the calls that were made with some intents.
func (e *evidence) probes(intents ...trace.Intent) []*trace.Call {
	var calls []*trace.Call
	for i := range e.Calls {
		if slices.Contains(intents, e.Calls[i].Intent) {
			calls = append(calls, &e.Calls[i])
		}
	}
	return calls
}

// inOrdinaryUse reports whether an event is one that a user's sessions would have too.
func (e *evidence) inOrdinaryUse(event *trace.Event) bool {
	run := e.Runs[event.Run]
	afterProbes := run.Scenario == trace.ScenarioProbe && event.Phase == trace.PhaseShutdown
	if event.Phase == trace.PhaseInstall || run.Unrestricted || afterProbes {
		return false
	}
	call := e.CallOf(event.Moment)
	return call == nil || !call.Intent.IsProbe()
}

// inCallWith reports whether a call with some intent was in flight at a moment.
func (e *evidence) inCallWith(moment trace.Moment, intent trace.Intent) bool {
	call := e.CallOf(moment)
	return call != nil && call.Intent == intent
}

// argumentsAt returns the arguments of the call in flight at a moment, as JSON, or nothing.
func (e *evidence) argumentsAt(moment trace.Moment) string {
	if call := e.CallOf(moment); call != nil {
		return string(call.Arguments)
	}
	return ""
}

// toolOf returns the tool in whose call something happened, or the zero Tool.
func (e *evidence) toolOf(moment trace.Moment) surface.Tool {
	call := e.CallOf(moment)
	if call == nil || call.Method != trace.MethodCall {
		return surface.Tool{}
	}
	if tool, listed := e.tools[call.Name]; listed {
		return tool
	}
	return surface.Tool{Name: call.Name}
}

// generalise puts * where a name holds something that vet made up, so that it is the same with every seed.
func (e *evidence) generalise(name string) string { return e.replaceMadeUp(name, "*") }

// replaceMadeUp puts a word where a text holds a value that vet made up for a call.
func (e *evidence) replaceMadeUp(text, word string) string {
	return e.argumentMarker.ReplaceAllString(strings.ReplaceAll(text, e.Markers.Host, word), word)
}
