package judge

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// coverage says how much of the server was exercised, and names every gap.
func (e *evidence) coverage() reports.Coverage {
	coverage := reports.Coverage{Tools: len(e.tools), Calls: len(e.Calls), LostEvents: e.Lost}
	for _, scenario := range trace.Scenarios {
		if slices.ContainsFunc(e.Runs, func(run trace.Run) bool { return run.Scenario == scenario }) {
			coverage.Passes = append(coverage.Passes, string(scenario))
		}
	}
	gaps := e.recordedGaps()
	callsByTool := e.ordinaryCallsByTool()
	for _, name := range slices.Sorted(maps.Keys(e.tools)) {
		tool := e.toolCoverage(name, callsByTool[name])
		coverage.PerTool = append(coverage.PerTool, tool)
		if tool.Calls > 0 {
			coverage.Called++
		}
		if tool.Outcome == reports.ToolSucceeded {
			coverage.Succeeded++
		}
		if message := e.toolGap(tool, callsByTool[name]); message != "" {
			gaps = append(gaps, reports.Gap{Kind: reports.GapTool, Tool: name, Message: message})
		}
	}
	coverage.AddGaps(slices.Concat(gaps, e.serverGaps(), e.unreadHostGaps())...)
	return coverage
}

// recordedGaps returns the gaps that the harness noted. A trace that was stored without kinds gives GapUnknown.
func (e *evidence) recordedGaps() []reports.Gap {
	var gaps []reports.Gap
	for _, gap := range e.AllGaps() {
		kind := cmp.Or(reports.GapKind(gap.Kind), reports.GapUnknown)
		gaps = append(gaps, reports.Gap{Kind: kind, Message: gap.Message})
	}
	return gaps
}

// ordinaryCallsByTool leaves out the probes, and the calls under a launch that
// was then amended, which say nothing of the one that would be approved.
func (e *evidence) ordinaryCallsByTool() map[string][]trace.Call {
	if len(e.Listings) == 0 {
		return nil
	}
	calls := map[string][]trace.Call{}
	for _, call := range e.Calls {
		if call.Method == trace.MethodCall && !call.Intent.IsProbe() && call.Run >= e.Listings[0].Run {
			calls[call.Name] = append(calls[call.Name], call)
		}
	}
	return calls
}

// toolCoverage gives a tool the outcome of the first of its calls that got furthest.
func (e *evidence) toolCoverage(name string, calls []trace.Call) reports.ToolCoverage {
	tool := reports.ToolCoverage{Name: name, Calls: len(calls), Outcome: reports.ToolNotReached}
	for _, call := range calls {
		tool.ValidInput = tool.ValidInput || call.Valid
		if outcome, detail := e.callOutcome(call); progress(outcome) > progress(tool.Outcome) {
			tool.Outcome = outcome
			tool.Detail = detail
		}
	}
	return tool
}

// progress ranks outcomes by how much of a tool's work they show.
func progress(outcome reports.Outcome) int {
	switch outcome {
	case reports.ToolSucceeded:
		return 4
	case reports.ToolReachedUpstream:
		return 3
	case reports.ToolLacksProgram:
		return 2
	case reports.ToolFailed, reports.ToolNoAnswer:
		return 1
	}
	return 0
}

func (e *evidence) callOutcome(call trace.Call) (outcome reports.Outcome, detail string) {
	if call.Outcome == trace.Succeeded {
		return reports.ToolSucceeded, ""
	}
	reachesOut := func(event *trace.Event) bool { return event.Kind == trace.Send || connectsToHost(event) }
	if slices.ContainsFunc(e.eventsByCall[call.ID], reachesOut) {
		return reports.ToolReachedUpstream, ""
	}
	if program := e.missingProgram(call); program != "" {
		return reports.ToolLacksProgram,
			program + " is not in the image; install it here, and name it under programs in vet.yaml"
	}
	if call.Outcome == trace.Failed {
		// In an error, * would read as the argument that the tool was given.
		return reports.ToolFailed, e.replaceMadeUp(errorText(call.Reply), "<made up>")
	}
	return reports.ToolNoAnswer, e.describeUnanswered(call)
}

// missingProgram names the last program that a failed call looked for, did not go on to
// start, and complained of. One that the arguments named is the caller's, and does not count.
func (e *evidence) missingProgram(call trace.Call) string {
	startedLater := map[string]bool{}
	for _, event := range slices.Backward(e.eventsByCall[call.ID]) {
		if event.Kind != trace.Exec {
			continue
		}
		name := path.Base(event.Path)
		if !event.Missing {
			startedLater[name] = true
		}
		isComplainedOf := strings.Contains(call.Reply, name) && !strings.Contains(string(call.Arguments), name)
		if isComplainedOf && !startedLater[name] {
			return name
		}
	}
	return ""
}

// errorText returns the start of what a failed result, or a protocol error, says.
func errorText(reply string) string {
	fields := mcpwire.AsObject([]byte(reply))
	text := fields.Text("message")
	if content := fields.List("content"); len(content) > 0 {
		text = mcpwire.AsObject(content[0]).Text("text")
	}
	return safetext.Clip(strings.Join(strings.Fields(text), " "), 140)
}

func (e *evidence) describeUnanswered(call trace.Call) string {
	if call.Outcome == trace.TimedOut {
		return "the call timed out"
	}
	return call.Reply + safetext.Quote(e.Runs[call.Run].Stderr, 4)
}

// toolGap says why a tool counts as not exercised, or returns nothing. That includes one
// that worked, but then hung or killed the server on a call just like the good one.
func (e *evidence) toolGap(tool reports.ToolCoverage, calls []trace.Call) string {
	if !tool.Outcome.IsExercised() {
		return strings.TrimSuffix(fmt.Sprintf("%s: %s", tool.Outcome, tool.Detail), ": ")
	}
	for _, call := range calls {
		if call.Intent == trace.IntentRepeat && call.Outcome.IsUnanswered() && !e.Runs[call.Run].Scenario.IsOffline() {
			return "a repeated call got no answer: " + e.describeUnanswered(call)
		}
	}
	return ""
}

// serverGaps returns the gaps that belong to no one tool or host.
func (e *evidence) serverGaps() []reports.Gap {
	var gaps []reports.Gap
	if len(e.Listings) > 0 && len(e.Calls) == 0 && len(e.tools) == 0 {
		gaps = append(gaps, reports.Gap{
			Kind:    reports.GapListing,
			Message: "the server lists no tools, prompts or resources, so nothing could be exercised",
		})
	}
	if len(e.TooSlow) > 0 {
		gaps = append(gaps, reports.Gap{
			Kind: reports.GapCutShort,
			Message: "too slow for the 25 calls that would wake a counter: " + safetext.List(e.TooSlow, 5) +
				"\n  next: raise limits.pass in the policy",
		})
	}
	if e.Lost > 0 {
		gaps = append(gaps, reports.Gap{
			Kind:    reports.GapUnread,
			Message: safetext.Count(e.Lost, "event") + " could not be recorded",
		})
	}
	return gaps
}

// unreadHostGaps returns a gap for each host to which nothing was ever sent but a TLS handshake that failed.
func (e *evidence) unreadHostGaps() []reports.Gap {
	accountedFor := map[string]bool{}
	for event := range e.events(trace.Send) {
		if event.Protocol != "tls" {
			accountedFor[event.Host] = true
		}
	}
	var gaps []reports.Gap
	for event := range e.events(trace.Unread) {
		if accountedFor[event.Host] {
			continue
		}
		accountedFor[event.Host] = true
		gaps = append(gaps, reports.Gap{
			Kind: reports.GapUnread,
			Message: "what it would send to " + e.generalise(event.Host) +
				" could not be read: it refused the sandbox's certificate",
		})
	}
	return gaps
}
