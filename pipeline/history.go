package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// addSupplyChain holds a report's packages against the advisories and the denied licences.
func (p *Pipeline) addSupplyChain(ctx context.Context, r *reports.Report, sbom []byte) error {
	findings, unchecked, err := p.advisories().Check(ctx, ownPackage(r), r.Contents.Dependencies, sbom, p.Policy.Advisories.MaxAge.Duration())
	r.Findings = slices.Concat(r.Findings, findings, scanners.Licences(sbom, p.Policy.Licenses.Deny))
	if p.Policy.Advisories.Required {
		r.Coverage.Gaps = append(r.Coverage.Gaps, unchecked...)
	} else {
		r.Coverage.Limits = append(r.Coverage.Limits, unchecked...)
	}
	return err
}

// addNames holds a report's names against those of the approved servers.
func (p *Pipeline) addNames(ctx context.Context, r *reports.Report) error {
	if p.History == nil {
		return nil
	}
	others, err := p.History.Resembling(ctx, r.Name, scanners.NameKeys(r))
	for _, other := range others {
		r.Findings = append(r.Findings, scanners.Names(r, other)...)
	}
	return err
}

// AddHistory adds what the registry knows. It returns the approved predecessor, if there is one, with the rights that it was granted.
func (p *Pipeline) AddHistory(ctx context.Context, r *reports.Report) (*reports.Report, error) {
	if p.History == nil {
		return nil, nil
	}
	if err := p.addNames(ctx, r); err != nil {
		return nil, err
	}
	if p.Registry == nil { // or it is done as the submission is stored
		if err := p.History.Recall(ctx, r); err != nil {
			return nil, err
		}
	}
	entry, err := p.History.FindSigned(ctx, r.Name)
	if errors.Is(err, registry.ErrNotFound) || err == nil && !entry.Signed {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Nothing is inherited from a row that someone could have edited.
	if _, err := p.History.Approval(ctx, entry); err != nil {
		r.Coverage.Gaps = append(r.Coverage.Gaps, fmt.Sprint("it could not be compared with its predecessor: ", err))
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
	r.Findings = reports.Arrange(r.Findings)
	p.Policy.Judge(r)
	r.Changes = changes.Between(observed, r)
	return granted, nil
}

// Diff compares two stored submissions.
func Diff(ctx context.Context, r *registry.Registry, from, to registry.Entry) (*reports.Diff, error) {
	old, oldErr := r.Observed(ctx, from)
	now, err := r.Observed(ctx, to)
	if err = errors.Join(oldErr, err); err != nil {
		return nil, err
	}
	return changes.Between(old, now), nil
}
