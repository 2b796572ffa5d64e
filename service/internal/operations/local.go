package operations

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

// Local does the operations on an open registry, as the actor that it was opened for.
type Local struct {
	Registry *registry.Registry
	Home     pipeline.Home
	Policy   policy.Policy
	// Workers, if set, do all that a re-scan does with a server.
	Workers func(context.Context, pipeline.Task) (pipeline.Outcome, error)
	// SeparateDuties is set where several people work, so that none may approve their own submission.
	SeparateDuties bool
	// Caller is how the actor signed in to the service. It is zero on the registry's own machine.
	Caller access.Caller
}

var _ Operations = Local{}

// Pipeline returns a new pipeline that stores in the registry, and shows no progress.
func (l Local) Pipeline() *pipeline.Pipeline {
	return &pipeline.Pipeline{
		Home:     l.Home,
		Policy:   l.Policy,
		Registry: l.Registry,
		History:  l.Registry,
		Progress: func(string) {},
		Workers:  l.Workers,
	}
}

// List implements Operations.
func (l Local) List(ctx context.Context, query registry.Query) ([]Listed, error) {
	entries, err := l.Registry.List(ctx, query)
	if err != nil {
		return nil, err
	}
	listed := []Listed{}
	for _, entry := range entries {
		overdue := isOverdue(entry, l.Policy.Rescan.OverdueAfter.Duration())
		listed = append(listed, Listed{Entry: entry, Overdue: overdue})
	}
	return listed, nil
}

// isOverdue reports whether a signed entry has gone unchecked for longer than limit.
func isOverdue(entry registry.Entry, limit time.Duration) bool {
	checked, _ := time.Parse(time.RFC3339, entry.CheckedAt) // a time that cannot be read counts as long ago
	return entry.Signed && time.Since(checked) > limit
}

// Report implements Operations.
func (l Local) Report(ctx context.Context, reference string) (*reports.Report, error) {
	entry, err := l.Registry.Find(ctx, reference)
	if err != nil {
		return nil, err
	}
	report, err := l.Registry.Report(ctx, entry)
	if err != nil {
		return nil, err
	}
	endorsements, err := l.Registry.Endorsements(ctx, entry)
	if err != nil {
		return nil, err
	}
	for _, endorsement := range endorsements {
		report.Endorsements = append(report.Endorsements, reports.Endorsement{
			ID:     endorsement.ID,
			By:     endorsement.By,
			Rights: RightsInWords(endorsement.Rights),
		})
	}
	report.Together, err = l.Together(ctx, report)
	return report, err
}

// Evidence implements Operations.
func (l Local) Evidence(ctx context.Context, reference, kind string) ([]byte, error) {
	entry, err := l.Registry.Find(ctx, reference)
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(kind) {
	case "trace":
		return l.Registry.Trace(entry)
	case "cyclonedx":
		return l.Registry.SBOM(entry)
	case "spdx":
		sbom, err := l.Registry.SBOM(entry)
		if err != nil {
			return nil, err
		}
		return l.Pipeline().AsSPDX(ctx, sbom)
	}
	return nil, Mistakef("there is no SBOM format %q: choose cyclonedx or spdx", kind)
}

// Diff implements Operations.
func (l Local) Diff(ctx context.Context, from, to string) (*reports.Diff, error) {
	newer, err := l.Registry.Find(ctx, to)
	if err != nil {
		return nil, err
	}
	var older registry.Entry
	if from == "" {
		older, err = l.Registry.FindSigned(ctx, newer.Name)
	} else {
		older, err = l.Registry.Find(ctx, from)
	}
	if err != nil {
		return nil, err
	}
	return pipeline.Diff(ctx, l.Registry, older, newer)
}

// Verify implements Operations.
func (l Local) Verify(ctx context.Context, reference string) (*registry.Approval, error) {
	entry, err := l.Registry.FindSigned(ctx, reference)
	if err != nil {
		return nil, err
	}
	return l.Registry.Verify(ctx, entry)
}

// Rescan implements Operations.
func (l Local) Rescan(
	ctx context.Context, names []string, parallel int, progress func(string),
) (*reports.Rescan, error) {
	p := l.Pipeline()
	p.Progress = progress
	return p.Rescan(ctx, names, max(parallel, 1))
}

// VerifyLog implements Operations.
func (l Local) VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error) {
	return l.Registry.VerifyLog(ctx, checkpoints...)
}

// Checkpoint implements Operations.
func (l Local) Checkpoint(ctx context.Context) ([]byte, error) {
	return l.Registry.Checkpoint(ctx)
}

// ReadLog implements Operations.
func (l Local) ReadLog(ctx context.Context, filter registry.Filter, visit func(registry.Record) error) error {
	return l.Registry.ReadLog(ctx, filter, visit)
}

// ExportLog implements Operations.
func (l Local) ExportLog(ctx context.Context, filter registry.Filter, out io.Writer) error {
	return l.Registry.ExportLog(ctx, filter, out)
}

// Keys implements Operations.
func (l Local) Keys(context.Context) ([]registry.Key, error) {
	return l.Registry.Keys()
}

// Tokens implements Operations.
func (l Local) Tokens(ctx context.Context) ([]access.Token, error) {
	if err := l.tokens().Rebuild(ctx); err != nil {
		return nil, err
	}
	return l.tokens().List(ctx)
}

// CreateToken implements Operations.
func (l Local) CreateToken(ctx context.Context, asked access.Token) (*access.Token, error) {
	if err := asked.Check(); err != nil {
		return nil, registry.Mistake{Reason: err}
	}
	return l.tokens().Create(ctx, asked)
}

// RevokeToken implements Operations.
func (l Local) RevokeToken(ctx context.Context, id string) error {
	err := l.tokens().Revoke(ctx, id)
	if !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	// Its row may be lost, and it must not come back with that.
	if err := l.tokens().Rebuild(ctx); err != nil {
		return err
	}
	return l.tokens().Revoke(ctx, id)
}

func (l Local) tokens() access.Tokens {
	return access.Tokens{Registry: l.Registry, Caller: l.Caller}
}
