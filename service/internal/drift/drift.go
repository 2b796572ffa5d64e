// Package drift gathers what re-scans have found of each entry, night after night, so that each thing is told once.
package drift

import (
	"slices"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// Finding is all that was found of one approved entry.
type Finding struct {
	registry.PastResult // the latest, but with each change and candidate of the earlier ones
	Others              []Other
}

// Other is other code that was found upstream, and how it differs from the entry.
type Other struct {
	reports.Candidate
	Message string
	Changes []reports.Change
}

// Gather returns a finding for each entry among some results, which have the latest first.
func Gather(results []registry.PastResult) []Finding {
	var findings []Finding
	at := map[int64]int{}
	for _, result := range results {
		if _, isKnown := at[result.Entry]; !isKnown {
			at[result.Entry] = len(findings)
			finding := Finding{PastResult: result}
			finding.Changes = nil
			findings = append(findings, finding)
		}
		findings[at[result.Entry]].add(result.RescanResult)
	}
	return findings
}

func (f *Finding) add(result reports.RescanResult) {
	own, others := split(result)
	for _, change := range own {
		if !slices.ContainsFunc(f.Changes, func(known reports.Change) bool { return known.Message == change.Message }) {
			f.Changes = append(f.Changes, change)
		}
	}
	for _, other := range others {
		if !slices.ContainsFunc(f.Others, func(known Other) bool { return known.Image == other.Image }) {
			f.Others = append(f.Others, other)
		}
	}
}

// split parts a result's changes. Those of the approved image come first.
// Then each candidate has a line of its own kind, which its changes follow.
func split(result reports.RescanResult) (own []reports.Change, others []Other) {
	for _, change := range result.Changes {
		opensCandidate := len(others) < len(result.Candidates) && change.Kind == result.Candidates[len(others)].Kind
		switch {
		case opensCandidate:
			others = append(others, Other{Candidate: result.Candidates[len(others)], Message: change.Message})
		case len(others) > 0:
			last := &others[len(others)-1]
			last.Changes = append(last.Changes, change)
		default:
			own = append(own, change)
		}
	}
	return own, others
}
