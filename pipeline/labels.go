package pipeline

import (
	"context"
	"maps"
	"slices"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

// hostedLabels proposes labels for the tools of a hosted server's report.
func hostedLabels(report *reports.Report) map[string][]string {
	hasLogin := report.Launch.SignIn != nil || len(report.Launch.Headers) > 0
	return labels.Propose(surface.AllTools(report.Surface, report.Variants), hasLogin)
}

// correctionsThatHold returns the corrections of the tools that vetting has labelled as it did before.
// Of any other, the admin has not seen what it does now.
func correctionsThatHold(corrections, before, now map[string][]string) map[string][]string {
	holding := maps.Clone(corrections)
	maps.DeleteFunc(holding, func(tool string, _ []string) bool {
		given, isListed := now[tool]
		return !isListed || !slices.Equal(before[tool], given)
	})
	return holding
}

// giveFirstLabels signs the labels of a re-scan, if the entry's approval is from before labels.
// It does not if the re-scan has found anything for a person to look at.
func (c *entryCheck) giveFirstLabels(ctx context.Context, found map[string][]string) error {
	if len(found) <= len(c.stored.report.Labels) || c.result.NeedsPerson {
		return nil
	}
	return c.pipeline.Registry.Label(ctx, c.stored.Entry, found)
}
