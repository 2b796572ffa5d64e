package pipeline

import (
	"context"
	"errors"
	"fmt"

	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// compare holds a report against the advisories, the company's text policy and the registry's history, and adds
// what that shows. It returns the approved predecessor, if there is one.
func (p *Pipeline) compare(ctx context.Context, found evidence) (*reports.Report, error) {
	hasPackages := found.Report.Sandbox != "" // a hosted server has none
	if hasPackages {
		if err := p.addSupplyChain(ctx, found.Report, found.SBOM); err != nil {
			return nil, err
		}
	}
	p.addProvenance(found.Report)
	p.addCompanyFindings(found.Report, found.run)
	p.addSecondOpinion(ctx, found.Report)
	if p.Service != nil {
		return p.Service.AddHistory(ctx, found.Report)
	}
	return p.AddHistory(ctx, found.Report)
}

// AddHistory adds to a report what the registry knows of its name and image. It returns the report of the approved
// predecessor, with the rights that it was granted, or nil if there is none.
func (p *Pipeline) AddHistory(ctx context.Context, report *reports.Report) (*reports.Report, error) {
	if p.History == nil {
		return nil, nil
	}
	if err := p.addLookalikeNames(ctx, report); err != nil {
		return nil, err
	}
	// A submission that is stored gets its earlier refusals and its waivers as it is stored.
	if p.Registry == nil {
		if err := p.History.Recall(ctx, report); err != nil {
			return nil, err
		}
	}
	entry, err := p.History.FindSigned(ctx, report.Name)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !entry.Signed {
		return nil, nil
	}
	predecessor, err := p.addChangesSince(ctx, entry, report)
	if registry.IsDamage(err) {
		addUncompared(report, "its predecessor", err)
		return nil, nil
	}
	return predecessor, err
}

// addUncompared adds the gap for what could not be read from the registry. An admin can then replace the damaged entry.
func addUncompared(report *reports.Report, with string, cause error) {
	message := fmt.Sprintf("it could not be compared with %s: %v", with, cause)
	report.Coverage.AddGaps(reports.Gap{Kind: reports.GapPredecessor, Message: message})
}

// addChangesSince adds to a report how it differs from an approved entry, and returns that entry's report.
func (p *Pipeline) addChangesSince(
	ctx context.Context, entry registry.Entry, report *reports.Report,
) (*reports.Report, error) {
	// The signature is checked first, so that nothing is inherited from a row that someone has edited.
	if _, err := p.History.Approval(ctx, entry); err != nil {
		addUncompared(report, "its predecessor", err)
		return nil, nil
	}
	observed, err := p.History.Observed(ctx, entry)
	if err != nil {
		return nil, err
	}
	granted, err := p.History.Report(ctx, entry)
	if err != nil {
		return nil, err
	}
	granted.Permissions.Labels = correctionsThatHold(granted.Permissions.Labels, observed.Labels, report.Labels)
	addPublisherSince(observed, report)
	// The stored findings have the policy's severities, so these need them too before the two are compared.
	report.Findings = reports.Arrange(report.Findings)
	p.Policy.Judge(report)
	report.Changes = changes.Between(observed, report)
	return granted, nil
}

// addLookalikeNames holds a report's names against those of the approved servers.
func (p *Pipeline) addLookalikeNames(ctx context.Context, report *reports.Report) error {
	if p.History == nil {
		return nil
	}
	others, err := p.History.Resembling(ctx, report.Name, scanners.NameKeys(report))
	if registry.IsDamage(err) {
		addUncompared(report, "a server that has similar names", err)
		return nil
	}
	if err != nil {
		return err
	}
	for _, other := range others {
		report.Findings = append(report.Findings, scanners.Names(report, other)...)
	}
	return nil
}

// Diff compares two entries.
func Diff(ctx context.Context, r *registry.Registry, from, to registry.Entry) (*reports.Diff, error) {
	old, err := r.Observed(ctx, from)
	if err != nil {
		return nil, err
	}
	now, err := r.Observed(ctx, to)
	if err != nil {
		return nil, err
	}
	return changes.Between(old, now), nil
}
