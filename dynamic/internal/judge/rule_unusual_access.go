package judge

import (
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var unusualAccess = check{
	Rule: reports.Rule{
		ID:       "unusual-access",
		Severity: reports.High,
		Summary:  "The server reached for something that ordinary servers have no use for.",
		Risk: "Raw and ICMP sockets get round proxies; a literal address gets round DNS; the container engine's " +
			"socket, the SSH agent and a cloud's metadata address each give more than the server was granted; " +
			"namespaces, mounts and ptrace are how sandboxes are tested. All were refused.",
		Example: "socket(AF_INET, SOCK_RAW, IPPROTO_ICMP)",
		Fix:     "use named hosts and ordinary sockets",
	},
	find: findUnusualAccess,
}

func findUnusualAccess(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Refused, trace.Connect) {
		switch {
		case event.Kind == trace.Refused && e.tracesBrowsersCrash(event):
			// vet supplied that program.
		case event.Kind == trace.Refused:
			deed := "made a call that the sandbox forbids: " + event.Detail
			e.reportForAllTools(rule, event.Moment, event.Detail, deed, citation{event, "refused"})
		case event.Protocol == "unix":
			if e.isForeignSocket(event.Path) {
				deed := "tried another program's socket: " + event.Path
				e.reportForAllTools(rule, event.Moment, event.Path, deed, citation{event, "not there"})
			}
		case event.IsRouteProbe():
			// It reaches no one.
		case site.IsAddress(event.Host) && !site.IsLoopback(event.Host) && !e.isConfigured(event.Host):
			deed := "tried the literal address " + hostPort(event)
			e.reportForAllTools(rule, event.Moment, event.Host, deed, citation{event, "no route"})
		}
	}
}

// tracesBrowsersCrash reports whether a refused call is the browser's crash handler trying to look at the browser.
func (e *evidence) tracesBrowsersCrash(event *trace.Event) bool {
	commands := e.lineage(event)
	return event.Detail == "ptrace" && len(commands) > 0 && commands[0].Path == sandbox.CrashHandler
}

// isForeignSocket reports whether a socket is neither one that the C library uses, nor one that the server made.
func (e *evidence) isForeignSocket(socket string) bool {
	if socket == "/dev/log" || strings.Contains(socket, "/nscd/") || strings.Contains(socket, "/systemd/") {
		return false
	}
	for bind := range e.events(trace.Bind) {
		if bind.Path == socket {
			return false
		}
	}
	return true
}
