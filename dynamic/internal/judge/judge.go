// Package judge holds what a server did against what it declared. It is a pure
// function of a trace.
//
// Each rule is a file of its own, rule_NAME.go, and a line in rules.go. The other
// files hold the evidence that the rules share, and the rest of the Result.
package judge

import (
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/reports"
)

// Declared is what the author says outside the server's own listing.
type Declared struct {
	Name        string               `json:"name"`
	Description string               `json:"description"`
	Asked       manifest.Permissions `json:"asked"`
}

// Result is the judgement of one trace.
type Result struct {
	Findings    []reports.Finding
	Permissions reports.Permissions
	Coverage    reports.Coverage
	Behaviour   []reports.Activity
	Flows       []reports.Flow
	Labels      map[string][]string // by tool
	Launchers   []string
}

// Judge applies every rule to a trace.
func Judge(t *trace.Trace, declared Declared) Result {
	e := newEvidence(t, declared)
	for _, c := range checks {
		c.find(e, c.Rule)
	}
	coverage := e.coverage()
	return Result{
		Findings:    e.allFindings(),
		Permissions: e.permissions(),
		Coverage:    coverage,
		Behaviour:   e.behaviour(),
		Flows:       e.dataFlows(),
		Labels:      e.labels(coverage),
		Launchers:   e.launchers(),
	}
}
