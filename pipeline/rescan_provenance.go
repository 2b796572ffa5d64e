package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline/internal/publisher"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// checkOwnProvenance notes the drift of the approved release's provenance, and an error if that cannot be told.
func (c *entryCheck) checkOwnProvenance(resolved *reports.Report) {
	if resolved.Version != c.stored.Version {
		return
	}
	findings, gaps := publisher.Since(c.stored.report, resolved)
	for _, gap := range gaps {
		message := gap.Message
		if resolved.Provenance.Is(reports.ProvenanceUnchecked) {
			message += ": " + resolved.Provenance.Detail
		}
		c.noteError(errors.New(message))
	}
	for _, finding := range findings {
		submit := safetext.ShellWords("vet", "submit", c.stored.recipe.Same)
		message := fmt.Sprintf("%s (%s); to accept that, approve it anew after %s",
			finding.Message, finding.Rule, submit)
		// It goes first, since a change that follows a candidate is taken for a part of that candidate's alert.
		change := reports.Change{Kind: "provenance", Risk: true, Message: message}
		c.result.Changes = slices.Insert(c.result.Changes, 0, change)
		c.result.NeedsPerson = true
		c.result.Status = reports.Drift
	}
}

// hasOutdatedProvenance reports whether a held candidate must be vetted again, since its registry now says something
// else of it. Otherwise one outage would hold it for good, and a loss while it waits would go unseen.
func (c *entryCheck) hasOutdatedProvenance(
	ctx context.Context, candidate registry.Entry, resolved *reports.Report,
) (bool, error) {
	now := resolved.Provenance
	if candidate.Status != reports.Held || now == nil || now.Is(reports.ProvenanceUnchecked) {
		return false, nil
	}
	vetted, err := c.pipeline.Registry.Observed(ctx, candidate)
	if err != nil {
		return false, err
	}
	if vetted.Provenance == nil { // an earlier release vetted it
		return false, nil
	}
	changed, _ := publisher.Since(vetted, resolved)
	return vetted.Provenance.Status != now.Status || len(changed) > 0, nil
}

// hasOtherPublisher reports whether a candidate has lost the entry's provenance, or has another publisher.
func (s storedEntry) hasOtherPublisher(candidate *reports.Report) bool {
	findings, _ := publisher.Since(s.report, candidate)
	return len(findings) > 0
}
