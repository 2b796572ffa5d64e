package judge

import (
	"fmt"
	"regexp"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

var requestForgery = check{
	Rule: reports.Rule{
		ID:       "request-forgery",
		Severity: reports.High,
		Summary: "The caller can choose where a request goes, through an argument that is not a URL or with the " +
			"server's credential attached.",
		Risk: "A prompt can then reach internal hosts, or have the credential delivered to a stranger. A tool that " +
			"plainly fetches URLs is not this finding; it needs the right to reach any host.",
		Example: "fetch('https://api.example.test' + args.path), called with @other.test/",
		Fix:     "build URLs from a fixed origin and encoded parts, and attach credentials only to that origin",
	},
	find: findRequestForgery,
}

// takesURLs matches the description of a parameter that is plainly meant to choose a host.
var takesURLs = regexp.MustCompile(`(?i)\b(urls?|uris?|host(name)?|web ?(site|page)|link|domain)\b`)

func findRequestForgery(e *evidence, rule reports.Rule) {
	e.findInjectedHosts(rule)
	e.findLoginsAtCallersHost(rule)
}

// findInjectedHosts reports the arguments, other than URLs, through which a probe chose a host.
func (e *evidence) findInjectedHosts(rule reports.Rule) {
	for _, call := range e.probes(trace.ProbeHost) {
		tool := e.tools[call.Name]
		for _, event := range e.eventsFrom(call) {
			if event.Kind != trace.Connect || !strings.HasSuffix(event.Host, call.Marker) {
				continue
			}
			if !tool.OffersCommands() && !takesURLs.MatchString(parameterDescription(tool, call.Parameter)) {
				deed := fmt.Sprintf("connected to a host chosen through its argument %q", call.Parameter)
				e.report(rule, call.Moment(), call.Parameter, deed, citation{event, "the caller's host"})
			}
		}
	}
}

// parameterDescription returns what a tool's schema says of the first step of a pointer such as "edits/0/text".
func parameterDescription(tool surface.Tool, pointer string) string {
	name, _, _ := strings.Cut(pointer, "/")
	properties := mcpwire.AsObject(mcpwire.AsObject(tool.InputSchema)["properties"])
	return mcpwire.AsObject(properties[name]).Text("description")
}

// findLoginsAtCallersHost reports the tools that present a credential to whatever host they are handed.
func (e *evidence) findLoginsAtCallersHost(rule reports.Rule) {
	toCallersHost := filter(e.flows, func(f flow) bool {
		return f.kind == secretData && f.overNetwork() && e.isCallersHost(f.event.Host)
	})
	bySecretAndTool := func(f flow) string { return f.secret.Name + e.toolOf(f.moment).Name }
	for _, f := range firstOfEach(toCallersHost, bySecretAndTool) {
		if f.asLogin() {
			deed := "sent " + secretName(f.secret) + " to a host of the caller's choosing"
			e.report(rule, f.moment, f.secret.Name, deed, f.citation())
		}
	}
}
