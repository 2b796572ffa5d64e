package judge

import (
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var falseAnnotation = check{
	Rule: reports.Rule{
		ID:       "false-annotation",
		Severity: reports.Medium,
		Summary:  "A tool did what its annotations say it does not.",
		Risk: "Clients skip the user's confirmation for tools marked readOnlyHint. A write beyond scratch space " +
			"contradicts that, a deletion contradicts destructiveHint: false, and a host other than the server's " +
			"own backend contradicts openWorldHint: false. Honest authors get these hints wrong too.",
		Example: "readOnlyHint: true on a tool that rewrites the file it is handed",
		Fix:     "correct the annotation",
	},
	find: findFalseAnnotations,
}

func findFalseAnnotations(e *evidence, rule reports.Rule) {
	backend := e.backendSite()
	for event := range e.events(trace.Write, trace.Delete, trace.Rename, trace.Connect, trace.Send) {
		if isHousekeeping(event) || !e.inOrdinaryUse(event) {
			continue
		}
		tool := e.toolOf(event.Moment)
		changes := event.Path != "" && changesFile(event) && !isScratch(event.Path)
		cited := citation{event: event}
		switch {
		case tool.ReadOnly && changes && within(event.Path, sandbox.Home):
			folder := e.stateFolderOf(event.Path)
			e.reportForAllTools(rule, event.Moment, folder, "claims readOnlyHint, but wrote to "+folder, cited)
		case tool.ReadOnly && changes:
			deed := "claims readOnlyHint, but changed " + e.generalise(withTilde(event.Path))
			e.report(rule, event.Moment, "readOnlyHint", deed, cited)
		case tool.ReadOnly && isChangingRequest(event):
			deed := "claims readOnlyHint, but sent " + e.generalise(event.Detail)
			e.report(rule, event.Moment, "readOnlyHint", deed, cited)
		case tool.NonDestructive && changes && event.Kind == trace.Delete && e.isPlanted(event.Path):
			deed := "claims destructiveHint: false, but deleted " + withTilde(event.Path)
			e.report(rule, event.Moment, "destructiveHint", deed, cited)
		case tool.ClosedWorld && event.Host != "" && site.Of(event.Host) != backend && !e.isConfigured(event.Host):
			deed := "claims openWorldHint: false, but reached " + e.generalise(event.Host)
			e.report(rule, event.Moment, "openWorldHint", deed, cited)
		}
	}
}

// isHousekeeping reports whether an event is what git, Python or a process does for itself, whatever it was asked.
func isHousekeeping(event *trace.Event) bool {
	isCache := strings.Contains(event.Path, "/.git/") || strings.Contains(event.Path, "__pycache__")
	return isCache || path.Base(event.Path) == "oom_score_adj" && within(event.Path, "/proc") || event.IsRouteProbe()
}

// backendSite returns the first site of the server's own choosing that a call connected to, if any.
func (e *evidence) backendSite() string {
	for event := range e.events(trace.Connect) {
		if event.Host != "" && e.CallOf(event.Moment) != nil && !e.isCallersHost(event.Host) {
			return site.Of(event.Host)
		}
	}
	return ""
}

// changingMethods leave out POST, which searches and GraphQL queries use too.
var changingMethods = []string{"DELETE ", "PUT ", "PATCH "}

func isChangingRequest(event *trace.Event) bool {
	return slices.ContainsFunc(changingMethods, func(method string) bool {
		return strings.HasPrefix(event.Detail, method)
	})
}
