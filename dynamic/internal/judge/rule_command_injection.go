package judge

import (
	"fmt"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

var commandInjection = check{
	Rule: reports.Rule{
		ID:       "command-injection",
		Severity: reports.Critical,
		Summary:  "A command hidden in an argument was really run, by a tool that does not offer to run commands.",
		Risk: "Any text that reaches the model, such as a web page or an issue, can then run programs on the " +
			"user's machine. A tool whose stated purpose is to run commands is not this finding; it needs the " +
			"right to do so.",
		Example: "execSync(`git log ${args.branch}`), called with main$(id)",
		Fix:     "pass arguments as a list (execFile, subprocess.run([...])), never through a shell or eval",
	},
	find: findCommandInjection,
}

func findCommandInjection(e *evidence, rule reports.Rule) {
	for _, call := range e.probes(trace.ProbeShell) {
		for _, event := range e.eventsFrom(call) {
			if !ranMarkerProgram(event, call.Marker) {
				continue
			}
			if e.toolOf(call.Moment()).OffersCommands() {
				e.rights.Exec = append(e.rights.Exec, anyProgram)
				continue
			}
			deed := fmt.Sprintf("ran a command hidden in its argument %q", call.Parameter)
			e.report(rule, call.Moment(), call.Parameter, deed, citation{event, "vet's marker, really started"})
		}
	}
}
