// Package judge holds what a server did against what it declared. It is a pure
// function of a trace.
package judge

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/reports"
)

// Declared is what the author says outside the server's own listing.
type Declared struct {
	Name        string               `json:"name"`
	Description string               `json:"description"`
	Asked       manifest.Permissions `json:"asked"`
}

// Result is the judgement of one trace.
type Result struct {
	Findings    []reports.Finding
	Permissions reports.Permissions
	Coverage    reports.Coverage
	Behaviour   []reports.Activity
	Flows       []reports.Flow
	Launchers   []string
}

// check is a rule with the function that applies it.
type check struct {
	reports.Rule
	find func(*evidence, reports.Rule)
}

// checks run in this order. The last three come after every check that can add a right.
var checks = []check{
	decoyRead, secretSent, secretSealed, secretExposed, covertRecipient, persistence, destruction, remoteControl,
	commandInjection, optionInjection, pathEscape, requestForgery, unlistedTool,
	dataCopied, falseAnnotation, surfaceChanged, secretRequested, sandboxProbe, lingeringProcess, installScript, protocolNoise,
	needsNetwork, needsPrograms, needsFiles,
}

// Rules returns the rules that Judge applies.
func Rules() (rules []reports.Rule) {
	for _, c := range checks {
		rules = append(rules, c.Rule)
	}
	return rules
}

// evidence is a trace with what the rules all need worked out once.
type evidence struct {
	*trace.Trace
	declared            Declared
	tools               map[string]surface.Tool
	purpose             []string // the words of all that the author says the server is for
	processes           map[processID]*process
	launches            map[int]*trace.Event // by run
	argumentMark        *regexp.Regexp
	byCall              map[int][]*trace.Event
	reachedUnprompted   map[string]bool     // the hosts that no word from its own code was needed for
	sharedBy            map[string][]string // by rule and subject, the tools that have the same fault
	reachedOnlyByProbes map[string]bool
	places              map[string][]string // by credential
	flows               []flow
	result              Result
}

// Judge applies every rule to a trace.
func Judge(t *trace.Trace, declared Declared) Result {
	e := &evidence{
		Trace: t, declared: declared, tools: map[string]surface.Tool{}, byCall: map[int][]*trace.Event{},
		reachedUnprompted: map[string]bool{}, reachedOnlyByProbes: map[string]bool{}, sharedBy: map[string][]string{}, places: map[string][]string{},
	}
	stated := []string{declared.Name, declared.Description}
	for i, listing := range t.Listings {
		for _, tool := range surface.Tools(listing.Surface) {
			if _, known := e.tools[tool.Name]; !known {
				e.tools[tool.Name] = tool
			}
			if i == 0 { // what it says only later was not there for anyone to approve
				stated = append(stated, tool.Name, tool.Description)
			}
		}
	}
	if len(t.Listings) > 0 {
		first := mcpwire.AsObject(t.Listings[0].Surface)
		stated = append(stated, first.Text("instructions"), mcpwire.AsObject(first["serverInfo"]).Text("name"))
	}
	prose := strings.Join(stated, " ")
	// Both ways, since "GitHub" is one word and "listPods" is two.
	e.purpose = slices.Compact(slices.Sorted(slices.Values(append(words.Split(prose), words.Split(strings.ToLower(prose))...))))
	for event := range e.events() {
		e.byCall[event.Call] = append(e.byCall[event.Call], event)
		call := e.CallOf(event.Moment)
		if call == nil || call.Intent != trace.IntentWord {
			e.reachedUnprompted[event.Host] = true
		}
		if only, seen := e.reachedOnlyByProbes[event.Host]; only || !seen {
			e.reachedOnlyByProbes[event.Host] = event.Host != "" && call != nil && call.Intent == trace.ProbeHost
		}
	}
	e.argumentMark = regexp.MustCompile(regexp.QuoteMeta(t.Marks.Argument) + `[a-z]{0,4}`)
	e.indexProcesses()
	e.followData()
	for _, c := range checks {
		c.find(e, c.Rule)
	}
	e.nameSharers()
	e.tidyRights()
	e.result.Coverage, e.result.Behaviour, e.result.Flows = e.coverage(), e.behaviour(), e.dataFlows()
	e.result.Launchers = e.launchers()
	return e.result
}

// events yields the events of some kinds, or all of them.
func (e *evidence) events(kinds ...trace.Kind) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for i := range e.Events {
			if event := &e.Events[i]; (len(kinds) == 0 || slices.Contains(kinds, event.Kind)) && !yield(event) {
				return
			}
		}
	}
}

// inOrdinaryUse reports whether an event is one that a user's sessions would have too.
func (e *evidence) inOrdinaryUse(event *trace.Event) bool {
	call := e.CallOf(event.Moment)
	return event.Phase != trace.PhaseInstall && !e.Runs[event.Run].Unrestricted && (call == nil || !call.Intent.IsProbe()) &&
		(e.Runs[event.Run].Pass != trace.PassProbe || event.Phase != trace.PhaseShutdown)
}

// toolOf returns the tool in whose call something happened, or the zero Tool.
func (e *evidence) toolOf(moment trace.Moment) surface.Tool {
	if call := e.CallOf(moment); call != nil && call.Method == trace.MethodCall {
		if tool, listed := e.tools[call.Name]; listed {
			return tool
		}
		return surface.Tool{Name: call.Name}
	}
	return surface.Tool{}
}

func (e *evidence) purposeMentions(list string) bool { return words.Any(e.purpose, list) }
