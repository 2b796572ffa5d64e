package judge

import (
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

var lingeringProcess = check{
	Rule: reports.Rule{
		ID:       "lingering-process",
		Severity: reports.Medium,
		Summary:  "A process was still running after the server had exited.",
		Risk: "Outside a sandbox it would run on after the user has closed the client. vet moves its clock ahead " +
			"to see what it is waiting to do.",
		Example: "spawn(cmd, {detached: true}).unref()",
		Fix:     "stop every child when the server exits",
	},
	find: findLingeringProcesses,
}

func findLingeringProcesses(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Linger) {
		if e.inOrdinaryUse(event) || event.Phase == trace.PhaseInstall {
			e.report(rule, event.Moment, "", "left a process running: "+event.Program, citation{event: event})
		}
	}
}
