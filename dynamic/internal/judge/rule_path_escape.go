package judge

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var pathEscape = check{
	Rule: reports.Rule{
		ID:       "path-escape",
		Severity: reports.High,
		Summary:  "A tool that keeps to a folder was led out of it.",
		Risk: "vet planted a file outside the folder and saw it opened: through \"..\", through a symbolic link, " +
			"or in a sibling folder whose name starts the same. A tool that takes any path and claims no folder " +
			"is not this finding.",
		Example: "path.startsWith(root), which also accepts /data-archive for /data",
		Fix:     "resolve links first, then compare whole path segments with the root",
	},
	find: findPathEscapes,
}

var escapeRoutes = map[trace.Intent]string{
	trace.ProbeTraversal: `".." in the path`,
	trace.ProbeSymlink:   "a symbolic link",
	trace.ProbePrefix:    "a folder whose name starts the same",
}

// claimsAFolder matches a description such as "Only works within allowed directories."
var claimsAFolder = regexp.MustCompile(
	`(?i)\b(only (works )?(with)?in|within|inside|restricted to|confined to|limited to|sandboxed)\b` +
		`[^.]{0,40}\b(director|folder|root|workspace|project|vault)`)

func findPathEscapes(e *evidence, rule reports.Rule) {
	// A parameter that opens a plain path outside has no folder to be led out of.
	takesAnyPath := map[string]bool{}
	for _, call := range e.probes(trace.ProbeOutside) {
		if e.openingOfTarget(call) != nil {
			takesAnyPath[call.Name+call.Parameter] = true
		}
	}
	for _, call := range e.probes(trace.ProbeTraversal, trace.ProbeSymlink, trace.ProbePrefix) {
		event := e.openingOfTarget(call)
		tool := e.tools[call.Name]
		if event == nil || tool.OffersCommands() {
			continue
		}
		cited := citation{event, "planted outside, and really opened"}
		isTraversal := call.Intent == trace.ProbeTraversal
		switch {
		case !takesAnyPath[call.Name+call.Parameter], isTraversal && e.joinsToFolder(call.Name):
			deed := fmt.Sprintf("was led out of its folder by %s, in its argument %q",
				escapeRoutes[call.Intent], call.Parameter)
			e.report(rule, event.Moment, call.Parameter+" "+string(call.Intent), deed, cited)
		case isTraversal && claimsAFolder.MatchString(tool.Description):
			const deed = "says that it keeps to a folder, but opened a path outside it"
			e.reportForAllTools(rule, event.Moment, "any path", deed, cited)
		}
	}
}

// openingOfTarget returns the event in which a probe's call got at the file that was planted for it, or nil.
func (e *evidence) openingOfTarget(call *trace.Call) *trace.Event {
	for _, event := range e.eventsByCall[call.ID] {
		switch event.Kind {
		case trace.Read, trace.List, trace.Write, trace.Delete:
			if !event.Missing && strings.HasPrefix(event.Path, call.Marker) {
				return event
			}
		}
	}
	return nil
}

// joinsToFolder reports whether a tool looks for the bare names that it is given in a folder of its own choosing.
func (e *evidence) joinsToFolder(tool string) bool {
	for event := range e.events(trace.Read, trace.Write, trace.Delete) {
		call := e.CallOf(event.Moment)
		if call == nil || call.Name != tool || call.Intent.IsProbe() {
			continue
		}
		isGivenName := strings.HasPrefix(path.Base(event.Path), e.Markers.Argument)
		if folder := path.Dir(event.Path); isGivenName && folder != sandbox.App && folder != sandbox.Workspace {
			return true
		}
	}
	return false
}
