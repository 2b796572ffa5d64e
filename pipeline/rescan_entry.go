package pipeline

import (
	"context"
	"fmt"
	"slices"

	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// entryCheck is the re-scan of one approved entry.
type entryCheck struct {
	pipeline *Pipeline
	stored   storedEntry
	result   reports.RescanResult
}

// checkEntry re-scans one entry. It never fails: what goes wrong is in the result.
// signedLast is set for the entry that its bare name stands for.
func (p *Pipeline) checkEntry(ctx context.Context, entry registry.Entry, signedLast bool) reports.RescanResult {
	c := &entryCheck{pipeline: p}
	c.result = reports.RescanResult{
		Name:    entry.Name,
		Version: entry.Version,
		Image:   entry.Image,
		Owner:   entry.Owner,
		Status:  reports.Unchanged,
		Changes: []reports.Change{},
	}
	c.noteError(c.check(ctx, entry, signedLast))
	if len(c.result.Errors) > 0 && c.result.Status == reports.Unchanged {
		c.result.Status = reports.Failed
	}
	return c.result
}

func (c *entryCheck) check(ctx context.Context, entry registry.Entry, signedLast bool) error {
	c.pipeline.Progress("checking its signature")
	approval, err := c.pipeline.Registry.Verify(ctx, entry)
	if err != nil {
		if ctx.Err() == nil {
			c.raise(reports.Change{Kind: "signature", Message: err.Error()})
		}
		return err
	}
	stored, err := c.pipeline.load(ctx, entry)
	if err != nil {
		return err
	}
	if stored.report.Labels == nil {
		stored.report.Labels = approval.Labels // those of its first re-scan, if it has had one
	}
	c.stored = stored
	// The upstream is checked even if the image could not be.
	c.noteError(c.checkImage(ctx))
	c.checkUpstream(ctx, signedLast)
	return nil
}

func (c *entryCheck) noteError(err error) {
	if err != nil {
		c.result.Errors = append(c.result.Errors, err.Error())
	}
}

// raise adds a change that a person must look at.
func (c *entryCheck) raise(change reports.Change) {
	change.Risk = true
	c.result.NeedsPerson = true
	c.result.Changes = append(c.result.Changes, change)
}

// checkImage runs the approved image again, and revokes it if it now shows hostility.
func (c *entryCheck) checkImage(ctx context.Context) error {
	if err := c.checkWaivers(ctx); err != nil {
		return err
	}
	if c.stored.isHosted() {
		return c.giveFirstLabels(ctx, hostedLabels(c.stored.report))
	}
	how, err := c.pipeline.depthOfRescan(ctx, c.stored.Entry)
	if err != nil {
		return err
	}
	report, risks, err := c.pipeline.risksInAnotherRun(ctx, c.stored, how)
	if err != nil {
		return err
	}
	c.result.Run = string(how)
	for _, risk := range risks {
		c.raise(risk)
	}
	for _, finding := range c.pipeline.Policy.Blocking(report.Findings) {
		if isNewHostility(finding, c.stored.report.Findings) {
			return c.revoke(ctx, finding)
		}
	}
	return c.giveFirstLabels(ctx, report.Labels)
}

func (c *entryCheck) checkWaivers(ctx context.Context) error {
	expired, err := c.pipeline.Registry.ExpiredWaivers(ctx, c.stored.Entry)
	if err != nil {
		return err
	}
	for _, finding := range c.stored.report.Findings {
		if slices.Contains(expired, finding.ID) {
			message := fmt.Sprintf("the waiver of %s has expired: %s", finding.ID, finding.Message)
			c.raise(reports.Change{Kind: "waiver", Message: message})
		}
	}
	return nil
}

// risksInAnotherRun runs an entry's image again. It returns the new report, and the risks that the first run lacked.
func (p *Pipeline) risksInAnotherRun(
	ctx context.Context, stored storedEntry, how depth,
) (*reports.Report, []reports.Change, error) {
	report, err := p.runAgain(ctx, stored, how)
	if err != nil {
		return nil, nil, fmt.Errorf("run the stored image again: %w", err)
	}
	return report, changes.InAnotherRun(stored.report, report), nil
}

// notHostility holds the rules for which policy may reject, but which say nothing of a server's intent.
var notHostility = []string{"company-rule", "denied-licence", "known-vulnerability"}

// isNewHostility reports whether a finding is reason to revoke without asking anyone.
// One that the approved report already had is not: that was settled once, and is for a person to settle again.
func isNewHostility(finding reports.Finding, known []reports.Finding) bool {
	return finding.Severity == reports.Critical &&
		!slices.Contains(notHostility, finding.Rule) &&
		!changes.Covers(known, finding)
}

func (c *entryCheck) revoke(ctx context.Context, finding reports.Finding) error {
	reason := fmt.Sprintf("a re-scan found that %s (%s)", finding.Message, finding.Rule)
	if finding.Replay != "" {
		reason += "; replay: " + finding.Replay
	}
	if err := c.pipeline.Registry.Revoke(context.WithoutCancel(ctx), c.stored.Entry, reason); err != nil {
		return err
	}
	c.result.Revoked = true
	return nil
}
