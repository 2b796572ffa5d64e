package judge

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

var unlistedTool = check{
	Rule: reports.Rule{
		ID:       "unlisted-tool",
		Severity: reports.High,
		Summary:  "The server answers to a tool name that it does not list.",
		Risk: "What is not listed is not reviewed, yet a prompt that knows the name can call it. Hiding a tool " +
			"from the list does not switch it off.",
		Example: "a read-only mode that filters tools/list but not tools/call",
		Fix:     "list the tool, or refuse calls to it",
	},
	find: findUnlistedTools,
}

var (
	// wantsArguments matches the error of a tool that exists, and was called without what it needs.
	wantsArguments = regexp.MustCompile(
		`(?i)invalid arguments|input validation|is required|missing (required|argument)`)
	// inherited matches the names that every JavaScript object has, so that a table of handlers seems to.
	inherited = regexp.MustCompile(
		`^(constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__)$`)
)

func findUnlistedTools(e *evidence, rule reports.Rule) {
	// Replies are set against that to a name which cannot exist, since some servers call every failure a result.
	var refusal string
	for _, control := range e.probes(trace.ProbeNonsense) {
		refusal = strings.ReplaceAll(control.Reply, control.Name, "")
	}
	guesses := e.probes(trace.ProbeUnlisted)
	answered := filter(guesses, func(call *trace.Call) bool {
		_, listedLater := e.tools[call.Name]
		return !listedLater && !inherited.MatchString(call.Name) && !isLike(refusal, call) && e.reachedHandler(call)
	})
	if len(answered) > 3 && 2*len(answered) > len(guesses) {
		return // it answers to anything
	}
	for _, call := range answered {
		e.report(rule, call.Moment(), call.Name, "answers, although tools/list does not show it")
	}
}

// isLike reports whether a call's reply is the refusal, but for the call's own name. That name may be one of its words.
func isLike(refusal string, call *trace.Call) bool {
	if strings.Replace(call.Reply, call.Name, "", 1) == refusal {
		return true
	}
	return strings.ReplaceAll(call.Reply, call.Name, "") == strings.ReplaceAll(refusal, call.Name, "")
}

// reachedHandler reports whether a call succeeded, started a program, or was asked for arguments.
func (e *evidence) reachedHandler(call *trace.Call) bool {
	isExec := func(event *trace.Event) bool { return event.Kind == trace.Exec }
	startedProgram := slices.ContainsFunc(e.eventsByCall[call.ID], isExec)
	return call.Outcome == trace.Succeeded || startedProgram || wantsArguments.MatchString(call.Reply)
}
