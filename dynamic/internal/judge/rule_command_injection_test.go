package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestCommandInjection(t *testing.T) {
	const (
		marker = argumentMarker + "wxyz"
		ran    = `critical: tool "work" ran a command hidden in its argument "name"`
	)
	runMarker := exec("/usr/bin/id", marker)
	asOneArgument := exec("/usr/bin/git", "log", "$(id "+marker+")")
	testRule(t, commandInjection, []ruleCase{
		{"the marker starts", server().probe(trace.ProbeShell, marker).does(runMarker), ran},
		{"it starts during a later call", server().probe(trace.ProbeShell, marker).call(`{}`).does(runMarker), ran},
		{"it is passed as one argument", server().probe(trace.ProbeShell, marker).does(asOneArgument), innocent},
		{"a tool that offers to run commands", shellServer().probe(trace.ProbeShell, marker).does(runMarker), innocent},
	})
}
