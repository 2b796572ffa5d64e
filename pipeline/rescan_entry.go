package pipeline

import (
	"context"
	"fmt"
	"slices"

	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// inspection is the re-scan of one entry.
type inspection struct {
	*Pipeline
	stored Stored
	result reports.RescanResult
}

// check never fails: what goes wrong is in the result. current is set for the entry that its name now stands for.
func check(ctx context.Context, p *Pipeline, entry registry.Entry, current bool) reports.RescanResult {
	i := &inspection{Pipeline: p, result: reports.RescanResult{
		Name: entry.Name, Version: entry.Version, Image: entry.Image, Owner: entry.Owner, Status: reports.Unchanged, Changes: []reports.Change{},
	}}
	p.Progress("checking its signature")
	_, err := p.Registry.Verify(ctx, entry)
	if err != nil && ctx.Err() == nil {
		i.raise(reports.Change{Kind: "signature", Message: err.Error()})
	} else if i.stored, err = p.Load(ctx, entry); err == nil {
		i.note(i.runAgain(ctx))
		i.checkUpstream(ctx, current)
	}
	if i.note(err); len(i.result.Errors) > 0 && i.result.Status == reports.Unchanged {
		i.result.Status = reports.Failed
	}
	return i.result
}

func (i *inspection) note(err error) {
	if err != nil {
		i.result.Errors = append(i.result.Errors, err.Error())
	}
}

// raise adds a change that a person must look at.
func (i *inspection) raise(change reports.Change) {
	change.Risk, i.result.NeedsPerson = true, true
	i.result.Changes = append(i.result.Changes, change)
}

// Policy may reject for these, but they say nothing of a server's intent.
var notHostility = []string{"denied-licence", "known-vulnerability"}

func (i *inspection) runAgain(ctx context.Context) error {
	expired, err := i.Registry.ExpiredWaivers(ctx, i.stored.Entry)
	if err != nil {
		return err
	}
	for _, f := range i.stored.Report.Findings {
		if slices.Contains(expired, f.ID) {
			i.raise(reports.Change{Kind: "waiver", Message: fmt.Sprintf("the waiver of %s has expired: %s", f.ID, f.Message)})
		}
	}
	if i.stored.IsRemote() {
		return nil
	}
	report, err := i.compareWithAnotherRun(ctx)
	if err != nil {
		return err
	}
	for _, f := range i.Policy.Blocking(report.Findings) {
		// What a person once waived is for a person to settle again.
		if f.Severity == reports.Critical && !slices.Contains(notHostility, f.Rule) && !changes.Covers(i.stored.Report.Findings, f) {
			return i.revoke(ctx, f)
		}
	}
	return nil
}

func (i *inspection) compareWithAnotherRun(ctx context.Context) (*reports.Report, error) {
	report, err := i.RunAgain(ctx, i.stored, NewSeed())
	if err != nil {
		return nil, fmt.Errorf("run the stored image again: %w", err)
	}
	for _, change := range changes.InAnotherRun(i.stored.Report, report) {
		i.raise(change)
	}
	return report, nil
}

func (i *inspection) revoke(ctx context.Context, f reports.Finding) error {
	reason := fmt.Sprintf("a re-scan found that %s (%s)", f.Message, f.Rule)
	if f.Replay != "" {
		reason += "; replay: " + f.Replay
	}
	err := i.Registry.Revoke(context.WithoutCancel(ctx), i.stored.Entry, reason)
	i.result.Revoked = err == nil
	return err
}
