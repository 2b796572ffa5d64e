// Package walls works out which of vet's own limits made a tool call fail, and the command that lifts it.
//
// What the gateway blocks outright is a violation, and is always told. The walls here are quiet ones: to the server
// they look like a missing file or a closed port. So they are told only with a call that has failed.
package walls

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	maxHints        = 3
	maxProblemBytes = 200
)

// Explainer knows how one session's server is confined, and what it has run into since its last reply.
type Explainer struct {
	Entry       string // the approval, as NAME@DIGEST
	Launch      reports.Launch
	Permissions reports.Permissions
	Unset       []string // the credentials for which the user gave no value
	Files       *Files   // nil for a hosted server

	lock sync.Mutex
	met  []string
}

// LocalPortClosed notes that the server tried a port of this machine, which is not approved.
func (e *Explainer) LocalPortClosed(destination string) {
	e.note(fmt.Sprintf("keeps the server from %s on this machine. %s",
		destination, violation.GrantHint(e.Entry, "network="+destination)))
}

// CredentialNotSent notes that a host refused a credential's stand-in.
func (e *Explainer) CredentialNotSent(name, destination string) {
	host, _, _ := net.SplitHostPort(destination)
	e.note(fmt.Sprintf("does not send the credential %s to %s. %s",
		name, host, violation.GrantHint(e.Entry, "env="+name+"@"+host)))
}

// HostUnreachable notes why the gateway could not reach a host that is approved.
func (e *Explainer) HostUnreachable(destination, problem string) {
	hint := fmt.Sprintf("could not reach %s, which is approved: %s.",
		destination, safetext.Clip(problem, maxProblemBytes))
	if strings.Contains(problem, "unknown authority") {
		hint += " If that authority is the company's, name its certificate as ca_file in vet's configuration."
	}
	e.note(hint)
}

func (e *Explainer) note(hint string) {
	e.lock.Lock()
	defer e.lock.Unlock()
	if len(e.met) < maxHints && !slices.Contains(e.met, hint) {
		e.met = append(e.met, hint)
	}
}

// Explain returns a hint for each wall that a call may have failed on. failure is what the tool said, and is empty
// if the call went well. Either way, what the server has run into so far is forgotten.
func (e *Explainer) Explain(arguments []byte, failure string) []string {
	e.lock.Lock()
	met := e.met
	e.met = nil
	e.lock.Unlock()
	if failure == "" {
		return nil
	}
	hints := slices.Concat(e.madeUpHints(), e.credentialHints(), met)
	if e.Files != nil {
		hints = append(hints, e.Files.hints(arguments, failure)...)
	}
	var notes []string
	for _, hint := range hints[:min(len(hints), maxHints)] {
		notes = append(notes, "[vet "+hint+"]")
	}
	return notes
}

func (e *Explainer) madeUpHints() []string {
	var hints []string
	for _, setting := range launch.Unsettled(e.Launch, e.Permissions.Settings, nil) {
		if !setting.NeedsRealValue() {
			continue
		}
		command := safetext.ShellWords("vet", "approve", e.Entry, "--set", setting.Name+"=VALUE", "--reason", "TEXT")
		hints = append(hints, fmt.Sprintf("made up the value of %s, which is still %s. Ask an admin for: %s",
			setting.Name, setting.Value, command))
	}
	return hints
}

func (e *Explainer) credentialHints() []string {
	var hints []string
	for _, name := range e.Launch.Secrets {
		switch {
		case slices.Contains(e.Unset, name):
			hints = append(hints, fmt.Sprintf(
				"has no value for the credential %s. Set that variable, or add --credential %[1]s=file:PATH", name))
		case !slices.Contains(e.Permissions.Env, name):
			hints = append(hints, fmt.Sprintf("keeps the credential %s from the server. %s",
				name, violation.GrantHint(e.Entry, "env="+name)))
		}
	}
	return hints
}
