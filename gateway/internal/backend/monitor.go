package backend

import (
	"fmt"
	"net"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/gateway/internal/walls"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// maxNameBytes is how much is repeated of a name that the server chose.
// A longer one may be data on its way out, or words for the model.
const maxNameBytes = 40

// Monitor reports what a session's sandboxes and their proxies allow and block.
type Monitor struct {
	Entry  string // the approval, as NAME@DIGEST
	Log    violation.Log
	Report func(violation.Violation) bool
	Notes  *violation.Notes
	Walls  *walls.Explainer
	// Mask removes the server's real credentials from a text.
	Mask func(text string) string
}

func (m Monitor) egressDecided(decision egress.Decision) {
	if decision.Refusal != nil {
		m.report("network", m.describeRefusal(decision.Destination, decision.Refusal))
		return
	}
	if decision.StayedInside {
		m.Walls.LocalPortClosed(decision.Destination)
		return
	}
	if decision.Unbound != "" {
		m.Walls.CredentialNotSent(decision.Unbound, decision.Destination)
	}
	detail := map[string]any{"destination": decision.Destination, "allowed": true}
	if decision.Problem != "" {
		problem := m.Mask(decision.Problem)
		detail["problem"] = problem
		m.Log.Say(fmt.Sprintf("could not reach %s: %s", decision.Destination, problem))
		m.Walls.HostUnreachable(safetext.Clip(decision.Destination, 2*maxNameBytes), problem)
	}
	m.Log.Record("egress", detail)
}

func (m Monitor) describeRefusal(destination string, refusal *egress.Refusal) string {
	right := refusal.Right
	// A lookup's destination is a name with no port. Of a long one, only the site that would have got it is told.
	if name, _, err := net.SplitHostPort(destination + ":0"); err == nil && len(name) > maxNameBytes {
		destination = "a name under " + safetext.Clip(site.Of(name), maxNameBytes)
		right = ""
	}
	what := fmt.Sprintf("blocked %s: %s.", destination, refusal.Reason)
	if right != "" {
		what += " " + violation.GrantHint(m.Entry, right)
	}
	return what
}

// blocked reports a program, a system call or a change to a file that the sandbox refused.
func (m Monitor) blocked(kind, name string) {
	name = safetext.Clip(name, maxNameBytes)
	if kind == "file" {
		m.blockedFile(name)
		return
	}
	what := fmt.Sprintf("blocked the %s %s.", kind, name)
	if kind == "program" {
		what += " " + violation.GrantHint(m.Entry, "exec="+name)
	}
	m.report(kind, what)
}

// blockedFile does not blame the server, since the model may have asked it to write that very file.
func (m Monitor) blockedFile(name string) {
	what := fmt.Sprintf("blocked a change to %s, from which code runs outside the sandbox. %s",
		name, violation.GrantHint(m.Entry, "autorun="+name))
	isNew := m.Report(violation.Violation{Blame: violation.Anyone, Kind: "file", What: what})
	m.Notes.Add(what, isNew)
}

// report tells the model too, with the next result.
func (m Monitor) report(kind, what string) {
	isNew := m.Report(violation.Violation{Blame: violation.Server, Kind: kind, What: what})
	m.Notes.Add(what, isNew)
}

// guard is the dynamic.Guard of one sandbox. Its proxy hears of what the server does on the network.
type guard struct {
	*egress.Proxy
	monitor Monitor
}

func (g guard) Blocked(kind, name string) { g.monitor.blocked(kind, name) }

// journal is a sandbox.Journal that writes to a session's log.
type journal struct {
	log  violation.Log
	kind string // of sandbox
}

func (j journal) SandboxStarted(task string, limits sandbox.Limits) {
	j.log.Record("sandbox-start", map[string]any{"task": task, "sandbox": j.kind, "limits": limits})
}

func (j journal) SandboxEnded(task string, ending sandbox.Ending) {
	j.log.Record("sandbox-end", ending.Detail(task))
}
