package pipeline

import (
	"context"
	"encoding/json"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// This file applies the policy's "text" section. It belongs to the second half of a submission, so that a worker
// is given neither the company's rules nor the key of its language model.

// addCompanyFindings applies the company's own rules to a report's surface, and to the replies of a run if given one.
func (p *Pipeline) addCompanyFindings(report *reports.Report, run *dynamic.Observation) {
	var said []surface.Speech
	for _, advertised := range surfacesOf(report) {
		said = append(said, surface.Speech{JSON: advertised, Advertised: true})
	}
	if run != nil {
		said = append(said, run.Said()...)
	}
	report.Findings = append(report.Findings, scanners.CompanyText(said, p.Policy.Text.Rules)...)
}

// addSecondOpinion asks the policy's language model, if it names one, about a report's surface.
func (p *Pipeline) addSecondOpinion(ctx context.Context, report *reports.Report) {
	model := p.Policy.Text.SecondOpinion
	surfaces := surfacesOf(report)
	if model.URL == "" || len(surfaces) == 0 {
		return
	}
	p.Progress("asking " + model.Model + " for a second opinion")
	findings, gaps := scanners.SecondOpinion(ctx, model, surfaces...)
	report.Findings = append(report.Findings, findings...)
	report.Coverage.AddGaps(gaps...)
}

func surfacesOf(report *reports.Report) [][]byte {
	if report.Digests.Surface == "" {
		return nil
	}
	surfaces := [][]byte{report.Surface}
	for _, variant := range report.Variants {
		surfaces = append(surfaces, variant.Surface)
	}
	return surfaces
}

// observationIn returns the run that a worker's trace holds, or nil if it holds none.
func observationIn(trace []byte) *dynamic.Observation {
	var observation dynamic.Observation
	if json.Unmarshal(trace, &observation) != nil {
		return nil
	}
	return &observation
}

// RuleTest is one example of a company's rule, and what became of it.
type RuleTest struct {
	Rule    string `json:"rule"`
	Text    string `json:"text"`
	Wanted  bool   `json:"should_flag"`
	Flagged bool   `json:"flagged"`
}

// TestRules tries each of a policy's own rules on the examples that it comes with.
func TestRules(inForce policy.Policy) []RuleTest {
	tests := []RuleTest{}
	for _, rule := range inForce.Text.Rules {
		try := func(examples []string, wanted bool) {
			for _, text := range examples {
				flagged := scanners.BreaksRule(text, rule)
				tests = append(tests, RuleTest{Rule: rule.ID, Text: text, Wanted: wanted, Flagged: flagged})
			}
		}
		try(rule.Flags, true)
		try(rule.Passes, false)
	}
	return tests
}
