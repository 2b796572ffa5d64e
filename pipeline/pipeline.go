// Package pipeline takes a target through pinning, scanning and running to a report, and re-scans what was
// approved. It alone knows the order of the stages: start reading at submit.go.
package pipeline

import (
	"cmp"
	"context"
	"slices"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/publisher"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Pipeline vets submissions.
type Pipeline struct {
	Home     Home
	Policy   policy.Policy
	Registry *registry.Registry // where results are stored; nil for a dry run
	History  *registry.Registry // what a submission is compared with, if anything
	Progress func(step string)
	Service  Service // if set, it takes the place of History
	// Workers, if set, runs each task of a re-scan, so that no server is touched in this process.
	Workers func(context.Context, Task) (Outcome, error)

	scratch  Home       // if set, it holds the temporary folders and the cache, so that Home is not created
	taskRoot *givenRoot // in a worker, it stands for the file that the service's policy names
}

// Service is a registry on another machine, with which a dry run or a scan is compared.
type Service interface {
	AddHistory(context.Context, *reports.Report) (predecessor *reports.Report, err error)
	Approved(context.Context) ([]registry.Entry, error)
}

// Rules returns every rule, sorted by ID.
func Rules() []reports.Rule {
	rules := slices.Concat(pinning.Rules(), scanners.Rules(), dynamic.Rules(), registry.Rules(), publisher.Rules())
	slices.SortFunc(rules, func(a, b reports.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}
