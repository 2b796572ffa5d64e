package registry

import (
	"context"
	"io"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/refusal"
)

type (
	// Event is something worth a record in the audit log.
	Event = audit.Event
	// Record is an Event at its place in the audit log.
	Record = audit.Record
	// Filter picks records.
	Filter = audit.Filter
	// Spool is a stretch of a gateway's own audit log, on its way to the service.
	Spool = audit.Spool
)

// Log adds events to the audit log. Their Entry is left out, since only a decision names one.
func (r *Registry) Log(ctx context.Context, events ...Event) error {
	return r.log.Add(ctx, r.actor, decisions.WithoutEntries(events)...)
}

// ReadLog visits the records that a filter picks. One that does not verify ends it with a *Refusal.
func (r *Registry) ReadLog(ctx context.Context, filter Filter, visit func(Record) error) error {
	return r.log.Read(ctx, filter, visit)
}

// VerifyLog checks the audit log against the registry's own checkpoint and any saved ones, and returns its length.
// A log that was tampered with is a *Refusal, and so is a waiver or an endorsement that it does not back.
func (r *Registry) VerifyLog(ctx context.Context, saved ...[]byte) (int64, error) {
	if err := r.CheckIndex(ctx); err != nil && !refusal.Is(err) {
		return 0, err
	}
	length, err := r.log.Verify(ctx, saved...)
	if err != nil {
		return length, err
	}
	return length, r.decisions.CheckRowsAreSigned(ctx)
}

// RecoverLog accepts a log that is older than its checkpoints, and records what those had seen.
func (r *Registry) RecoverLog(ctx context.Context, reason string) error {
	return r.log.Recover(ctx, r.actor, reason)
}

// Checkpoint returns a signed note of the audit log's last record, as JSON.
func (r *Registry) Checkpoint(ctx context.Context) ([]byte, error) { return r.log.Checkpoint(ctx) }

// ExportLog writes the records that a filter picks, in a form that ReadExport verifies with a public key alone.
func (r *Registry) ExportLog(ctx context.Context, filter Filter, out io.Writer) error {
	return r.log.Export(ctx, filter, out)
}

// ReadExport visits an export's records, and counts them.
// Unless one of some public keys in PEM vouches for exactly those, the error is a *Refusal.
func ReadExport(in io.Reader, trusted []string, visit func(Record) error) (int64, error) {
	return audit.ReadExport(in, trusted, visit)
}

// Upload gives send the records that the service lacks. send returns the number of the last that the service has.
func (r *Registry) Upload(ctx context.Context, send func(Spool) (int64, error)) error {
	return r.log.Upload(ctx, send)
}

// Countersign adds a gateway's records to the log as the actor's, each only once.
// It returns the number of the last of the gateway's records that it has.
func (r *Registry) Countersign(ctx context.Context, spool Spool) (last int64, err error) {
	return r.log.Countersign(ctx, r.actor, spool)
}
