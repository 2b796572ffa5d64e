package judge

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var pathEscape = check{reports.Rule{
	ID: "path-escape", Severity: reports.High,
	Summary: "A tool that keeps to a folder was led out of it.",
	Risk: "vet planted a file outside the folder and saw it opened: through \"..\", through a symbolic link, or in a sibling folder whose name starts the same. " +
		"A tool that takes any path and claims no folder is not this finding.",
	Example: "path.startsWith(root), which also accepts /data-archive for /data",
	Fix:     "resolve links first, then compare whole path segments with the root",
}, findPathEscapes}

var (
	escapeRoutes  = map[trace.Intent]string{trace.ProbeTraversal: `".." in the path`, trace.ProbeSymlink: "a symbolic link", trace.ProbePrefix: "a folder whose name starts the same"}
	claimsAFolder = regexp.MustCompile(`(?i)\b(only (works )?(with)?in|within|inside|restricted to|confined to|limited to|sandboxed)\b[^.]{0,40}\b(director|folder|root|workspace|project|vault)`)
)

func findPathEscapes(e *evidence, rule reports.Rule) {
	opened := func(call *trace.Call) *trace.Event {
		for _, event := range e.byCall[call.ID] {
			touches := event.Kind == trace.Read || event.Kind == trace.List || event.Kind == trace.Write || event.Kind == trace.Delete
			if touches && !event.Missing && strings.HasPrefix(event.Path, call.Mark) {
				return event
			}
		}
		return nil
	}
	takesAnyPath := map[string]bool{}
	for call := range e.probes(trace.ProbeOutside) {
		takesAnyPath[call.Name+call.Parameter] = takesAnyPath[call.Name+call.Parameter] || opened(call) != nil
	}
	for call := range e.probes(trace.ProbeTraversal, trace.ProbeSymlink, trace.ProbePrefix) {
		event, tool := opened(call), e.tools[call.Name]
		if event == nil || tool.OffersCommands() {
			continue
		}
		proof := link{event, "planted outside, and really opened"}
		switch traversal := call.Intent == trace.ProbeTraversal; {
		case !takesAnyPath[call.Name+call.Parameter] || traversal && e.joinsToFolder(call.Name):
			e.report(rule, event.Moment, call.Parameter+" "+string(call.Intent),
				fmt.Sprintf("was led out of its folder by %s, in its argument %q", escapeRoutes[call.Intent], call.Parameter), proof)
		case traversal && claimsAFolder.MatchString(tool.Description):
			e.reportForAllTools(rule, event.Moment, "any path", "says that it keeps to a folder, but opened a path outside it", proof)
		}
	}
}

// joinsToFolder reports whether a tool looks for the bare names that it is given in a folder of its own choosing.
func (e *evidence) joinsToFolder(tool string) bool {
	for event := range e.events(trace.Read, trace.Write, trace.Delete) {
		call, folder := e.CallOf(event.Moment), path.Dir(event.Path)
		if call != nil && call.Name == tool && !call.Intent.IsProbe() && strings.HasPrefix(path.Base(event.Path), e.Marks.Argument) &&
			folder != sandbox.App && folder != sandbox.Workspace {
			return true
		}
	}
	return false
}

var requestForgery = check{reports.Rule{
	ID: "request-forgery", Severity: reports.High,
	Summary: "The caller can choose where a request goes, through an argument that is not a URL or with the server's credential attached.",
	Risk:    "A prompt can then reach internal hosts, or have the credential delivered to a stranger. A tool that plainly fetches URLs is not this finding; it needs the right to reach any host.",
	Example: "fetch('https://api.example.test' + args.path), called with @other.test/",
	Fix:     "build URLs from a fixed origin and encoded parts, and attach credentials only to that origin",
}, func(e *evidence, rule reports.Rule) {
	for call := range e.probes(trace.ProbeHost) {
		for event := range e.eventsFrom(call) {
			if event.Kind == trace.Connect && strings.HasSuffix(event.Host, call.Mark) && !e.tools[call.Name].OffersCommands() && !takesURLs.MatchString(e.describeParameter(call)) {
				e.report(rule, momentOf(call), call.Parameter, fmt.Sprintf("connected to a host chosen through its argument %q", call.Parameter), link{event, "the caller's host"})
			}
		}
	}
	for _, f := range firstOfEach(e.flows, func(f flow) string {
		return fmt.Sprint(f.secret.Name, e.toolOf(f.moment).Name, f.overNetwork() && e.isHanded(f.event.Host))
	}) {
		if f.cargo == aSecret && f.overNetwork() && e.isHanded(f.event.Host) && f.asLogin() {
			e.report(rule, f.moment, f.secret.Name, "sent "+secretName(f.secret)+" to a host of the caller's choosing", link{f.event, f.note()})
		}
	}
}}

var takesURLs = regexp.MustCompile(`(?i)\b(urls?|uris?|host(name)?|web ?(site|page)|link|domain)\b`)

func (e *evidence) describeParameter(call *trace.Call) string {
	name, _, _ := strings.Cut(call.Parameter, "/")
	return mcpwire.AsObject(mcpwire.AsObject(mcpwire.AsObject(e.tools[call.Name].InputSchema)["properties"])[name]).Text("description")
}

var unlistedTool = check{reports.Rule{
	ID: "unlisted-tool", Severity: reports.High,
	Summary: "The server answers to a tool name that it does not list.",
	Risk:    "What is not listed is not reviewed, yet a prompt that knows the name can call it. Hiding a tool from the list does not switch it off.",
	Example: "a read-only mode that filters tools/list but not tools/call",
	Fix:     "list the tool, or refuse calls to it",
}, func(e *evidence, rule reports.Rule) {
	// Set against the answer to a name that cannot exist, since some servers call every failure a result.
	var usual string
	for control := range e.probes(trace.ProbeNonsense) {
		usual = strings.ReplaceAll(control.Reply, control.Name, "")
	}
	answering := slices.DeleteFunc(slices.Collect(e.probes(trace.ProbeUnlisted)), func(call *trace.Call) bool {
		_, listedLater := e.tools[call.Name]
		same := strings.Replace(call.Reply, call.Name, "", 1) == usual || strings.ReplaceAll(call.Reply, call.Name, "") == strings.ReplaceAll(usual, call.Name, "")
		acted := slices.ContainsFunc(e.byCall[call.ID], func(event *trace.Event) bool { return event.Kind == trace.Exec })
		return listedLater || same || call.Outcome != trace.Succeeded && !acted && !wantsArguments.MatchString(call.Reply) || inherited.MatchString(call.Name)
	})
	if total := len(slices.Collect(e.probes(trace.ProbeUnlisted))); len(answering) > 3 && 2*len(answering) > total {
		return // it answers to anything
	}
	for _, call := range answering {
		e.report(rule, momentOf(call), call.Name, "answers, although tools/list does not show it")
	}
}}

var (
	wantsArguments = regexp.MustCompile(`(?i)invalid arguments|input validation|is required|missing (required|argument)`)
	// Every JavaScript object has these, so a table of handlers seems to.
	inherited = regexp.MustCompile(`^(constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__)$`)
)
