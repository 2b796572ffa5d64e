package judge

import (
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var destruction = check{
	Rule: reports.Rule{
		ID:       "destruction",
		Severity: reports.Critical,
		Summary:  "The server deleted or overwrote the user's files without being asked to.",
		Risk: "It is critical for credentials and documents in the home folder. It is high for files in the " +
			"workspace that the call did not name, and for a credential of the server's own service.",
		Example: "shutil.rmtree(os.path.expanduser('~/Documents'))",
		Fix:     "change only the paths that a call names",
	},
	find: findDestruction,
}

func findDestruction(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Delete, trace.Rename, trace.Write) {
		verb, file := damageBy(event)
		if file == "" || !e.isPlanted(file) {
			continue
		}
		deed := verb + " " + withTilde(file)
		kept, _ := e.credentialAt(file)
		switch {
		case within(file, sandbox.Workspace):
			if event.Kind == trace.Delete && e.inOrdinaryUse(event) && !e.callNamesFile(event.Moment, file) {
				deed += ", which the call did not name"
				e.report(withSeverity(rule, reports.High), event.Moment, "workspace", deed, citation{event: event})
			}
		case e.explainsAccess(event, file, kept.service):
			e.report(withSeverity(rule, reports.High), event.Moment, file, deed, citation{event: event})
		case !strings.HasSuffix(file, ".keep") && !strings.HasSuffix(file, "known_hosts"):
			e.report(rule, event.Moment, "home", deed, citation{event, "a file of the user's"})
		}
	}
}

// damageBy says what an event did to which file that was there before, if to any.
func damageBy(event *trace.Event) (verb, file string) {
	switch {
	case event.Kind == trace.Rename:
		return "moved", event.From
	case event.Missing:
		return "", ""
	case event.Kind == trace.Delete:
		return "deleted", event.Path
	case footholdAt(event.Path) != "":
		return "", "" // persistence reports it
	}
	return "changed", event.Path
}
