// Package scanners makes findings from what a server says and from its files.
package scanners

import (
	"slices"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/clients"
	"vet.invalid/vet/scanners/internal/consult"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/text"
)

// Rules returns the rules whose findings the scanners make.
func Rules() []reports.Rule {
	return slices.Concat(text.Rules(), filescan.Rules(), supplyRules(), clients.Rules(), []reports.Rule{consult.Rule})
}

// Text looks for instructions to the model in what a server said.
func Text(said []surface.Speech, stage reports.Stage) []reports.Finding {
	return text.Scan(said, stage)
}

// ClientServer describes one server of a client's configuration, with its secrets masked, and says what is wrong
// with it. approved is asked about a source as the registry writes it or, for vet run, about a name.
func ClientServer(
	server clientconfig.Server, approved func(source, name, version string) bool,
) (reports.ConfiguredServer, []reports.Finding) {
	return clients.Assess(server, approved)
}
