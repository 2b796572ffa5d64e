package pipeline

import (
	"encoding/json"
	"slices"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Rejudge applies today's rules and policy to a stored trace. The other findings stay as they were.
func Rejudge(report *reports.Report, trace []byte, rules policy.Policy) error {
	var seen dynamic.Observation
	if err := json.Unmarshal(trace, &seen); err != nil {
		return err
	}
	before, waivers := report.Coverage, map[string]*reports.Waiver{}
	report.Findings = slices.DeleteFunc(scanners.Separate(report.Findings), func(f reports.Finding) bool {
		waivers[f.ID] = f.Waiver
		return f.Stage == reports.StageDynamic
	})
	addObservation(report, &seen)
	report.Findings = reports.Arrange(scanners.Confirm(report.Findings))
	for i, f := range report.Findings {
		report.Findings[i].Waiver = waivers[f.ID]
	}
	report.Coverage.Files, report.Coverage.Packages = before.Files, before.Packages
	for _, gap := range before.Gaps {
		if !slices.Contains(report.Coverage.Gaps, gap) {
			report.Coverage.Gaps = append(report.Coverage.Gaps, gap)
		}
	}
	rules.Judge(report)
	return nil
}
