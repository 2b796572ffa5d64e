// Package desk is what people ask of a registry, whether at the command line, through the API or on a page.
package desk

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

// Desk is a registry on this machine, or a service.
type Desk interface {
	List(ctx context.Context, query registry.Query) ([]Listed, error)
	Report(ctx context.Context, reference string) (*reports.Report, error)
	// Evidence returns an entry's trace, cyclonedx or spdx.
	Evidence(ctx context.Context, reference, kind string) ([]byte, error)
	// Diff compares two entries. With no from, that is the one signed last.
	Diff(ctx context.Context, from, to string) (*reports.Diff, error)
	Verify(ctx context.Context, reference string) (*registry.Approval, error)
	Decide(ctx context.Context, reference string, decision Decision) (*Decided, error)
	Rescan(ctx context.Context, names []string, parallel int) (*reports.Rescan, error)

	VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error)
	Checkpoint(ctx context.Context) ([]byte, error)
	ExportLog(ctx context.Context, filter registry.Filter, out io.Writer) error
	Keys(ctx context.Context) ([]registry.Key, error)

	Tokens(ctx context.Context) ([]access.Token, error)
	CreateToken(ctx context.Context, asked access.Token) (*access.Token, error)
	RevokeToken(ctx context.Context, id string) error
}

// Local is the Desk of an open registry, for the actor that it was opened as.
type Local struct {
	*pipeline.Pipeline
	// Shared is set where several people work, so that none may approve their own submission.
	Shared bool
}

// Listed is an entry in a list.
type Listed struct {
	registry.Entry
	Overdue bool `json:"overdue"`
}

// List implements Desk.
func (d Local) List(ctx context.Context, query registry.Query) ([]Listed, error) {
	entries, err := d.Registry.List(ctx, query)
	listed := []Listed{}
	for _, e := range entries {
		checked, _ := time.Parse(time.RFC3339, e.CheckedAt)
		listed = append(listed, Listed{e, e.Signed && time.Since(checked) > d.Policy.Rescan.OverdueAfter.Duration()})
	}
	return listed, err
}

// Report implements Desk.
func (d Local) Report(ctx context.Context, reference string) (*reports.Report, error) {
	entry, err := d.Registry.Find(ctx, reference)
	if err != nil {
		return nil, err
	}
	report, reportErr := d.Registry.Report(ctx, entry)
	endorsed, err := d.Registry.Endorsements(ctx, entry)
	if err = cmp.Or(reportErr, err); err != nil {
		return nil, err
	}
	for _, e := range endorsed {
		report.Endorsements = append(report.Endorsements, reports.Endorsement{ID: e.ID, By: e.By, Rights: RightsInWords(e.Rights)})
	}
	return report, nil
}

// Evidence implements Desk.
func (d Local) Evidence(ctx context.Context, reference, kind string) ([]byte, error) {
	entry, err := d.Registry.Find(ctx, reference)
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(kind) {
	case "trace":
		return d.Registry.Trace(entry)
	case "cyclonedx":
		return d.Registry.SBOM(entry)
	case "spdx":
		sbom, err := d.Registry.SBOM(entry)
		if err != nil {
			return nil, err
		}
		return d.AsSPDX(ctx, sbom)
	}
	return nil, Mistake{Reason: fmt.Errorf("there is no SBOM format %q: choose cyclonedx or spdx", kind)}
}

// Diff implements Desk.
func (d Local) Diff(ctx context.Context, from, to string) (*reports.Diff, error) {
	now, err := d.Registry.Find(ctx, to)
	if err != nil {
		return nil, err
	}
	old, err := d.Registry.FindSigned(ctx, now.Name)
	if from != "" {
		old, err = d.Registry.Find(ctx, from)
	}
	if err != nil {
		return nil, err
	}
	return pipeline.Diff(ctx, d.Registry, old, now)
}

// Verify implements Desk.
func (d Local) Verify(ctx context.Context, reference string) (*registry.Approval, error) {
	entry, err := d.Registry.FindSigned(ctx, reference)
	if err != nil {
		return nil, err
	}
	return d.Registry.Verify(ctx, entry)
}

// Rescan implements Desk.
func (d Local) Rescan(ctx context.Context, names []string, parallel int) (*reports.Rescan, error) {
	return d.Pipeline.Rescan(ctx, names, max(parallel, 1))
}

// VerifyLog implements Desk.
func (d Local) VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error) {
	return d.Registry.VerifyLog(ctx, checkpoints...)
}

// Checkpoint implements Desk.
func (d Local) Checkpoint(ctx context.Context) ([]byte, error) { return d.Registry.Checkpoint(ctx) }

// ExportLog implements Desk.
func (d Local) ExportLog(ctx context.Context, filter registry.Filter, out io.Writer) error {
	return d.Registry.ExportLog(ctx, filter, out)
}

// Keys implements Desk.
func (d Local) Keys(context.Context) ([]registry.Key, error) { return d.Registry.Keys() }

// Tokens implements Desk.
func (d Local) Tokens(ctx context.Context) ([]access.Token, error) {
	return access.Tokens{Registry: d.Registry}.List(ctx)
}

// CreateToken implements Desk.
func (d Local) CreateToken(ctx context.Context, asked access.Token) (*access.Token, error) {
	if err := asked.Check(); err != nil {
		return nil, Mistake{Reason: err}
	}
	return access.Tokens{Registry: d.Registry}.Create(ctx, asked)
}

// RevokeToken implements Desk.
func (d Local) RevokeToken(ctx context.Context, id string) error {
	return access.Tokens{Registry: d.Registry}.Revoke(ctx, id)
}

// Mistake is an error in what was asked, as against one in doing it.
type Mistake = registry.Mistake
