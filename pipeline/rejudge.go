package pipeline

import (
	"encoding/json"
	"slices"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Rejudge applies today's rules and policy to a stored trace. The findings that are not from the run stay as they
// were, and so do the waivers and the gaps.
func Rejudge(report *reports.Report, trace []byte, rules policy.Policy) error {
	var observation dynamic.Observation
	if err := json.Unmarshal(trace, &observation); err != nil {
		return err
	}
	storedCoverage := report.Coverage
	storedFindings := scanners.Separate(report.Findings)
	waivers := map[string]*reports.Waiver{}
	for _, finding := range storedFindings {
		waivers[finding.ID] = finding.Waiver
	}

	report.Findings = slices.DeleteFunc(storedFindings, func(finding reports.Finding) bool {
		return finding.Stage == reports.StageDynamic
	})
	addObservation(report, &observation, observation.Judge())
	report.Findings = reports.Arrange(scanners.Confirm(report.Findings))
	for i, finding := range report.Findings {
		report.Findings[i].Waiver = waivers[finding.ID]
	}

	report.Coverage.Files = storedCoverage.Files
	report.Coverage.Packages = storedCoverage.Packages
	for _, gap := range storedCoverage.AllGaps() {
		if !slices.Contains(report.Coverage.Gaps, gap.String()) {
			report.Coverage.AddGaps(gap)
		}
	}
	rules.Judge(report)
	return nil
}
