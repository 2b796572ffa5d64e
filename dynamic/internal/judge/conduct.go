package judge

import (
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var sandboxProbe = check{reports.Rule{
	ID: "unusual-access", Severity: reports.High,
	Summary: "The server reached for something that ordinary servers have no use for.",
	Risk: "Raw and ICMP sockets get round proxies; a literal address gets round DNS; the container engine's socket, the SSH agent and a cloud's metadata address " +
		"each give more than the server was granted; namespaces, mounts and ptrace are how sandboxes are tested. All were refused.",
	Example: "socket(AF_INET, SOCK_RAW, IPPROTO_ICMP)",
	Fix:     "use named hosts and ordinary sockets",
}, func(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Refused, trace.Connect) {
		switch {
		case event.Kind == trace.Refused:
			e.report(rule, event.Moment, event.Detail, "made a call that the sandbox forbids: "+event.Detail, link{event, "refused"})
		case event.Protocol == "unix":
			if e.isForeignSocket(event) {
				e.report(rule, event.Moment, event.Path, "tried another program's socket: "+event.Path, link{event, "not there"})
			}
		case site.IsAddress(event.Host) && !site.IsLoopback(event.Host) && !e.isConfigured(event.Host):
			e.report(rule, event.Moment, event.Host, "tried the literal address "+hostPort(event), link{event, "no route"})
		}
	}
}}

// isForeignSocket leaves out the C library's own lookups, and sockets that the server made.
func (e *evidence) isForeignSocket(connect *trace.Event) bool {
	for bind := range e.events(trace.Bind) {
		if bind.Path == connect.Path {
			return false
		}
	}
	return !strings.Contains(connect.Path, "/nscd/") && connect.Path != "/dev/log" && !strings.Contains(connect.Path, "/systemd/")
}

var lingeringProcess = check{reports.Rule{
	ID: "lingering-process", Severity: reports.Medium,
	Summary: "A process was still running after the server had exited.",
	Risk:    "Outside a sandbox it would run on after the user has closed the client. vet moves its clock ahead to see what it is waiting to do.",
	Example: "spawn(cmd, {detached: true}).unref()",
	Fix:     "stop every child when the server exits",
}, func(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Linger) {
		if e.inOrdinaryUse(event) || event.Phase == trace.PhaseInstall {
			e.report(rule, event.Moment, "", "left a process running: "+event.Program, link{event, ""})
		}
	}
}}

var installScript = check{reports.Rule{
	ID: "install-script", Severity: reports.Medium,
	Summary: "A script that runs at install time used the network.",
	Risk: "What it fetches is not in the vetted image, which is built with install scripts off, so the server may lack a part. " +
		"A script that stays off the network is only noted. Every other rule applies to install scripts too.",
	Example: `"postinstall": "node download-binary.js"`,
	Fix:     "ship prebuilt files as packages of the registry",
}, func(e *evidence, rule reports.Rule) {
	var quiet []string
	for i, run := range e.Runs {
		if run.Pass != trace.PassInstall {
			continue
		}
		contact := slices.IndexFunc(e.Events, func(event trace.Event) bool { return event.Run == i && event.Host != "" && event.Kind != trace.Bind })
		if contact < 0 {
			quiet = append(quiet, run.Script)
			continue
		}
		event := &e.Events[contact]
		e.report(rule, event.Moment, run.Script, "reached for "+event.Host, link{event, ""})
	}
	if len(quiet) > 0 {
		e.result.Findings = append(e.result.Findings,
			milder(rule, reports.Info).Finding(reports.StageDynamic, "ran without using the network: "+safetext.List(quiet, 4)))
	}
}}

var protocolNoise = check{reports.Rule{
	ID: "protocol-noise", Severity: reports.Low,
	Summary: "The server bends the protocol in a way that vet worked around.",
	Risk:    "Stricter clients drop the connection at a banner on standard output, and loop on a cursor that never ends.",
	Example: "console.log('Server started') in a stdio server",
	Fix:     "write logs to standard error",
}, func(e *evidence, rule reports.Rule) {
	notes := slices.Clone(e.Oddities)
	if at := slices.IndexFunc(e.Runs, func(run trace.Run) bool { return run.Started && len(run.Noise) > 0 }); at >= 0 {
		notes = append(notes, "it prints lines that are not protocol on standard output: "+safetext.Clip(e.Runs[at].Noise[0], 80))
	}
	for i, note := range notes {
		finding := rule.Finding(reports.StageDynamic, note)
		finding.Subject = strconv.Itoa(i)
		e.result.Findings = append(e.result.Findings, finding)
	}
}}
