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

func (e *evidence) coverage() reports.Coverage {
	c := reports.Coverage{Tools: len(e.tools), Calls: len(e.Calls), LostEvents: e.Lost}
	for _, gap := range e.AllGaps() {
		c.AddGaps(reports.Gap{Kind: cmp.Or(reports.GapKind(gap.Kind), reports.GapUnknown), Message: gap.Message})
	}
	for _, run := range e.Runs {
		if !slices.Contains(c.Passes, string(run.Pass)) {
			c.Passes = append(c.Passes, string(run.Pass))
		}
	}
	callsOf := map[string][]trace.Call{}
	for _, call := range e.Calls {
		// Calls under a launch that was then amended say nothing of the one that would be approved.
		if call.Method == trace.MethodCall && !call.Intent.IsProbe() && len(e.Listings) > 0 && call.Run >= e.Listings[0].Run {
			callsOf[call.Name] = append(callsOf[call.Name], call)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.tools)) {
		tool := e.toolCoverage(name, callsOf[name])
		c.PerTool = append(c.PerTool, tool)
		if tool.Calls > 0 {
			c.Called++
		}
		if tool.Outcome == reports.ToolSucceeded {
			c.Succeeded++
		}
		if tool.Outcome != reports.ToolSucceeded && tool.Outcome != reports.ToolReachedUpstream {
			message := strings.TrimSuffix(fmt.Sprintf("%s: %s", tool.Outcome, tool.Detail), ": ")
			c.AddGaps(reports.Gap{Kind: reports.GapTool, Tool: name, Message: message})
		} else if gap := e.breakdown(callsOf[name]); gap != "" {
			c.AddGaps(reports.Gap{Kind: reports.GapTool, Tool: name, Message: gap})
		}
	}
	c.AddGaps(e.blindSpots()...)
	return c
}

func (e *evidence) toolCoverage(name string, calls []trace.Call) reports.ToolCoverage {
	tool := reports.ToolCoverage{Name: name, Calls: len(calls), Outcome: reports.ToolNotReached}
	reachedOut := func(event *trace.Event) bool {
		return event.Kind == trace.Send || event.Kind == trace.Connect && event.Host != ""
	}
	for _, call := range slices.Backward(calls) {
		tool.ValidInput = tool.ValidInput || call.Valid
		switch {
		case call.Outcome == trace.Succeeded:
			tool.Outcome, tool.Detail = reports.ToolSucceeded, ""
		case tool.Outcome == reports.ToolSucceeded:
		case slices.ContainsFunc(e.byCall[call.ID], reachedOut):
			tool.Outcome, tool.Detail = reports.ToolReachedUpstream, ""
		case tool.Outcome == reports.ToolReachedUpstream:
		case e.missingProgram(call) != "":
			tool.Outcome, tool.Detail = reports.ToolLacksProgram, e.missingProgram(call)+" is not in the image; install it here, and name it under programs in vet.yaml"
		case tool.Outcome == reports.ToolLacksProgram:
		case call.Outcome == trace.Failed:
			tool.Outcome, tool.Detail = reports.ToolFailed, e.generalise(errorText(call.Reply))
		default:
			tool.Outcome, tool.Detail = reports.ToolNoAnswer, e.silence(call)
		}
	}
	return tool
}

// missingProgram names what a failed call looked for and never started.
func (e *evidence) missingProgram(call trace.Call) (name string) {
	started := map[string]bool{}
	for _, event := range slices.Backward(e.byCall[call.ID]) {
		if base := path.Base(event.Path); event.Kind == trace.Exec && !event.Missing {
			started[base] = true
		} else if event.Kind == trace.Exec && !started[base] && name == "" && strings.Contains(call.Reply, base) && !strings.Contains(string(call.Arguments), base) {
			name = base
		}
	}
	return name
}

func errorText(reply string) string {
	fields := mcpwire.AsObject([]byte(reply))
	text := fields.Text("message")
	if content := fields.List("content"); len(content) > 0 {
		text = mcpwire.AsObject(content[0]).Text("text")
	}
	return safetext.Clip(strings.Join(strings.Fields(text), " "), 140)
}

func (e *evidence) silence(call trace.Call) string {
	if call.Outcome == trace.TimedOut {
		return "the call timed out"
	}
	return call.Reply + safetext.Quote(e.Runs[call.Run].Stderr, 4)
}

// breakdown describes a tool that worked, but hung or killed the server on a call just like a good one.
func (e *evidence) breakdown(calls []trace.Call) string {
	for _, call := range calls {
		online := e.Runs[call.Run].Pass != trace.PassOffline && e.Runs[call.Run].Pass != trace.PassFallback
		if call.Intent == trace.IntentRepeat && online && (call.Outcome == trace.Crashed || call.Outcome == trace.TimedOut) {
			return "a repeated call got no answer: " + e.silence(call)
		}
	}
	return ""
}

func (e *evidence) blindSpots() (gaps []reports.Gap) {
	add := func(kind reports.GapKind, message string) {
		gaps = append(gaps, reports.Gap{Kind: kind, Message: message})
	}
	if len(e.Listings) > 0 && len(e.Calls) == 0 && len(e.tools) == 0 {
		add(reports.GapListing, "the server lists no tools, prompts or resources, so nothing could be exercised")
	}
	if len(e.TooSlow) > 0 {
		add(reports.GapCutShort, "too slow for the 25 calls that would wake a counter: "+safetext.List(e.TooSlow, 5)+"\n  next: raise limits.pass in the policy")
	}
	if e.Lost > 0 {
		add(reports.GapUnread, safetext.Count(e.Lost, "event")+" could not be recorded")
	}
	read := map[string]bool{}
	for event := range e.events(trace.Send) {
		read[event.Host] = read[event.Host] || event.Protocol != "tls"
	}
	for event := range e.events(trace.Unread) {
		if !read[event.Host] {
			read[event.Host] = true
			add(reports.GapUnread, "what it would send to "+e.generalise(event.Host)+" could not be read: it refused the sandbox's certificate")
		}
	}
	return gaps
}
