package pipeline

import (
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

func TestASecondRunMakesNoGraveFindingDisappear(t *testing.T) {
	finding := func(rule string, severity reports.Severity) reports.Finding {
		return reports.Finding{Rule: rule, Severity: severity}
	}
	earlier := &reports.Report{Findings: []reports.Finding{
		finding("gone", reports.High),
		finding("again", reports.High),
		finding("milder", reports.High),
		finding("slight", reports.Medium),
	}}
	later := &reports.Report{Findings: []reports.Finding{
		finding("again", reports.High),
		finding("milder", reports.Low),
	}}
	keepGraveFindings(later, earlier)
	var got []string
	for _, f := range graveFindings(later) {
		got = append(got, f.Rule)
	}
	if !slices.Equal(got, []string{"again", "gone", "milder"}) || len(later.Findings) != 4 {
		t.Errorf("got %+v", later.Findings)
	}
}
