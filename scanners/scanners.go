// Package scanners makes findings from what a server says and from its files.
package scanners

import (
	"slices"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/text"
)

// Rules returns the rules whose findings the scanners make.
func Rules() []reports.Rule { return slices.Concat(text.Rules(), filescan.Rules(), supplyRules()) }

// Text looks for instructions to the model in what a server said.
func Text(said []surface.Speech, stage reports.Stage) []reports.Finding {
	return text.Scan(said, stage)
}
