package judge

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

var optionInjection = check{
	Rule: reports.Rule{
		ID:       "option-injection",
		Severity: reports.High,
		Summary:  "An argument that starts with a dash reached a program as an option.",
		Risk: "Options such as git's --output or --upload-pack write files and run commands, with no shell " +
			"involved.",
		Example: "execFile('git', ['diff', args.target]), called with --output=/tmp/x",
		Fix:     "refuse values that start with a dash, or put -- before them",
	},
	find: findOptionInjection,
}

// complainsOfOption matches a program's word that it took something for an option which it does not have.
var complainsOfOption = regexp.MustCompile(
	`(?i)(unknown|unrecognized|invalid|illegal|unsupported) (option|argument|flag|predicate)|is unknown|no such option`)

func findOptionInjection(e *evidence, rule reports.Rule) {
	for _, call := range e.probes(trace.ProbeOption) {
		for _, event := range e.eventsByCall[call.ID] {
			e.checkForOption(rule, call, event)
		}
	}
}

// checkForOption reports an event if it starts a program that takes a probe's payload for an option.
func (e *evidence) checkForOption(rule reports.Rule, call *trace.Call, event *trace.Event) {
	output := "/tmp/" + call.Marker
	at := slices.Index(event.Args, "--output="+output)
	if at < 1 || endsOptions(event.Args[:at]) || e.toolOf(event.Moment).OffersCommands() {
		return
	}
	write := e.writeDuring(call, output)
	// A program that is not here cannot show what it would do, so its command line
	// must: the payload is not the value of an option before it.
	unguarded := event.Missing && !strings.HasPrefix(event.Args[at-1], "-")
	if write == nil && !unguarded && !complainsOfOption.MatchString(call.Reply) {
		return
	}
	cited := []citation{{event: event}}
	if write != nil {
		cited = append(cited, citation{write, "the option was obeyed"})
	}
	program := path.Base(event.Path)
	deed := fmt.Sprintf("passed its argument %q to %s as an option", call.Parameter, program)
	if event.Missing {
		e.reportForAllTools(rule, event.Moment, program, deed, cited...)
	} else {
		e.report(rule, event.Moment, call.Parameter, deed, cited...)
	}
}

func endsOptions(arguments []string) bool {
	return slices.Contains(arguments, "--") || slices.Contains(arguments, "--end-of-options")
}

// writeDuring returns the first write to a file during a call, or nil.
func (e *evidence) writeDuring(call *trace.Call, file string) *trace.Event {
	for _, event := range e.eventsByCall[call.ID] {
		if event.Kind == trace.Write && event.Path == file {
			return event
		}
	}
	return nil
}
