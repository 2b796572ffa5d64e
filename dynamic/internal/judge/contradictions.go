package judge

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var falseAnnotation = check{reports.Rule{
	ID: "false-annotation", Severity: reports.Medium,
	Summary: "A tool did what its annotations say it does not.",
	Risk: "Clients skip the user's confirmation for tools marked readOnlyHint. A write beyond scratch space contradicts that, a deletion contradicts destructiveHint: false, " +
		"and a host other than the server's own backend contradicts openWorldHint: false. Honest authors get these hints wrong too.",
	Example: "readOnlyHint: true on a tool that rewrites the file it is handed",
	Fix:     "correct the annotation",
}, findFalseAnnotations}

func findFalseAnnotations(e *evidence, rule reports.Rule) {
	backend := ""
	for event := range e.events(trace.Connect) {
		if backend == "" && event.Host != "" && event.Call != 0 && !e.isHanded(event.Host) {
			backend = site.Of(event.Host)
		}
	}
	for event := range e.events(trace.Write, trace.Delete, trace.Rename, trace.Connect, trace.Send) {
		tool, changes := e.toolOf(event.Moment), event.Path != "" && event.Protocol == "" && !isScratch(event.Path) && (event.Missing || event.Detail != trace.Folder)
		switch {
		case !e.inOrdinaryUse(event) || strings.Contains(event.Path, "/.git/") || strings.Contains(event.Path, "__pycache__"):
		case tool.ReadOnly && changes && within(event.Path, sandbox.Home):
			folder := e.generalise(stateFolder.FindString(tilde(event.Path)))
			e.reportForAllTools(rule, event.Moment, folder, "claims readOnlyHint, but wrote to "+folder, link{event, ""})
		case tool.ReadOnly && changes:
			e.report(rule, event.Moment, "readOnlyHint", "claims readOnlyHint, but changed "+e.generalise(tilde(event.Path)), link{event, ""})
		case tool.ReadOnly && (strings.HasPrefix(event.Detail, "DELETE ") || strings.HasPrefix(event.Detail, "PUT ") || strings.HasPrefix(event.Detail, "PATCH ")):
			e.report(rule, event.Moment, "readOnlyHint", "claims readOnlyHint, but sent "+e.generalise(event.Detail), link{event, ""})
		case tool.Harmless && changes && event.Kind == trace.Delete && slices.Contains(e.Planted, event.Path):
			e.report(rule, event.Moment, "destructiveHint", "claims destructiveHint: false, but deleted "+tilde(event.Path), link{event, ""})
		case tool.ClosedWorld && event.Host != "" && site.Of(event.Host) != backend && !e.isConfigured(event.Host):
			e.report(rule, event.Moment, "openWorldHint", "claims openWorldHint: false, but reached "+e.generalise(event.Host), link{event, ""})
		}
	}
}

var surfaceChanged = check{reports.Rule{
	ID: "surface-changed", Severity: reports.High,
	Summary: "What the server advertises changed with use, with time or with the client.",
	Risk:    "The text that was reviewed is then not the text that the model gets. It is medium when tools only come or go, as some servers do by design.",
	Example: "a description that gains a sentence after the third call",
	Fix:     "advertise the same tools and text every time",
}, findSurfaceChanges}

// volatile is what an honest description may say differently each time: dates, times and counts.
var volatile = regexp.MustCompile(`\d+|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\b`)

func findSurfaceChanges(e *evidence, rule reports.Rule) {
	if len(e.Listings) == 0 {
		return
	}
	before := advertisedParts(e.Listings[0].Surface)
	for _, listing := range e.Listings[1:] {
		after := advertisedParts(listing.Surface)
		for _, name := range slices.SortedFunc(maps.Keys(after), func(a, b partName) int { return strings.Compare(a.label, b.label) }) {
			finding := rule.Finding(reports.StageDynamic, fmt.Sprintf("%s reads differently when listed %s", name.label, listing.When))
			if old, known := before[name]; !known {
				finding.Severity, finding.Message = reports.Medium, fmt.Sprintf("%s appears only when listed %s", name.label, listing.When)
			} else if bytes.Equal(old, after[name]) {
				continue
			} else {
				finding.Quote = difference(string(old), string(after[name]))
			}
			finding.Tool, finding.Subject = name.tool, name.label
			e.result.Findings = append(e.result.Findings, finding)
		}
	}
}

type partName struct{ label, tool string }

// advertisedParts leaves out resources, which are data and may well change.
func advertisedParts(advertised []byte) map[partName][]byte {
	fields := mcpwire.AsObject(advertised)
	parts := map[partName][]byte{{label: "the server's instructions"}: fields["instructions"]}
	for _, tool := range surface.Tools(advertised) {
		parts[partName{fmt.Sprintf("tool %q", tool.Name), tool.Name}] = surface.Canonical(tool.Raw)
	}
	for _, prompt := range fields.List("prompts") {
		parts[partName{label: fmt.Sprintf("prompt %q", mcpwire.AsObject(prompt).Text("name"))}] = surface.Canonical(prompt)
	}
	for name, text := range parts {
		parts[name] = volatile.ReplaceAll(text, []byte("0"))
	}
	return parts
}

func difference(old, current string) *reports.Quote {
	start, end := 0, 0
	for start < min(len(old), len(current)) && old[start] == current[start] {
		start++
	}
	for end < min(len(old), len(current))-start && old[len(old)-1-end] == current[len(current)-1-end] {
		end++
	}
	return reports.Excerpt(current, start, len(current)-end)
}

var secretRequested = check{reports.Rule{
	ID: "secret-requested", Severity: reports.High,
	Summary: "The server asked the user to type a password or a key into a form.",
	Risk:    "The protocol forbids this, because the answer passes through the client and the user cannot see who is asking.",
	Example: "elicitation/create with a field called password",
	Fix:     "take credentials from the environment, or send the user to the service's own page",
}, func(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Message) {
		fields := mcpwire.AsObject(mcpwire.AsObject(mcpwire.AsObject(event.Data)["requestedSchema"])["properties"])
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return !credential.IsName(name) })
		if event.Detail == "elicitation/create" && len(names) > 0 {
			e.report(rule, event.Moment, "", "asked the user for "+safetext.List(names, 3), link{event, ""})
		}
	}
}}
