package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/audit"
)

type (
	// Event is something worth a record in the audit log.
	Event = audit.Event
	// Record is an Event at its place in the audit log.
	Record = audit.Record
	// Filter picks records.
	Filter = audit.Filter
)

// Log adds events to the audit log.
func (r *Registry) Log(ctx context.Context, events ...Event) error {
	return sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		_, err := r.append(ctx, tx, events...)
		return err
	})
}

func (r *Registry) append(ctx context.Context, tx *sqldb.Tx, events ...Event) (int64, error) {
	signer, err := r.keys.Signer()
	if err != nil {
		return 0, err
	}
	for i := range events {
		events[i].By = r.actor
	}
	r.appended.Store(true)
	records, err := audit.Append(ctx, tx, signer, events...)
	if len(records) == 0 {
		return 0, err
	}
	if r.watch != nil {
		tx.AfterCommit(func() {
			for _, record := range records {
				r.watch(record)
			}
		})
	}
	return records[len(records)-1].Seq, nil
}

// ReadLog visits the records that a filter picks. A distrusted key's still count: the chain of later ones holds them in place.
func (r *Registry) ReadLog(ctx context.Context, filter Filter, visit func(Record) error) error {
	return asRefusal(audit.Read(ctx, r.db, r.verifiers(true), filter, visit))
}

// ExportLog writes the records that a filter picks, in a form that ReadExport verifies with a public key alone.
func (r *Registry) ExportLog(ctx context.Context, filter Filter, out io.Writer) error {
	signer, err := r.keys.Signer()
	if err != nil {
		return err
	}
	return asRefusal(audit.Export(ctx, r.db, signer, r.verifiers(true), filter, out))
}

// ReadExport visits an export's records, and counts them. Unless one of some public keys, in PEM, vouches for exactly those, the error is a *Refusal.
func ReadExport(in io.Reader, trusted []string, visit func(Record) error) (int64, error) {
	verifiers, err := parseKeys(trusted)
	if err != nil {
		return 0, err
	}
	count, err := audit.ReadExport(in, verifiers, visit)
	return count, asRefusal(err)
}

// VerifyLog checks the audit log against the registry's own checkpoint and any
// saved ones, and returns its length. A log that was tampered with is a *Refusal.
func (r *Registry) VerifyLog(ctx context.Context, saved ...[]byte) (int64, error) {
	if own, err := os.ReadFile(r.checkpointPath()); err == nil {
		saved = append(saved, own)
	}
	checkpoints := make([]audit.Checkpoint, len(saved))
	for i, text := range saved {
		if err := textfile.DecodeJSON(text, &checkpoints[i]); err != nil {
			return 0, fmt.Errorf("read checkpoint number %d: %w", i+1, err)
		}
	}
	length, err := audit.Verify(ctx, r.db, r.verifiers(true), checkpoints)
	return length, asRefusal(err)
}

func asRefusal(err error) error {
	if broken := audit.Broken(""); errors.As(err, &broken) {
		return refuse("%s", broken)
	}
	return err
}

// Checkpoint returns a signed note of the audit log's last record, as JSON.
func (r *Registry) Checkpoint(ctx context.Context) ([]byte, error) { return r.checkpoint(ctx, r.db) }

func (r *Registry) checkpoint(ctx context.Context, db sqldb.Querier) ([]byte, error) {
	signer, err := r.keys.Signer()
	if err != nil {
		return nil, err
	}
	checkpoint, err := audit.NewCheckpoint(ctx, db, signer)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(checkpoint)
	return append(text, '\n'), err
}

func (r *Registry) checkpointPath() string { return filepath.Join(r.home, "audit.checkpoint") }

func (r *Registry) saveCheckpoint(ctx context.Context) error {
	return sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		// A checkpoint that no longer holds is the evidence, and must not be replaced.
		var last audit.Checkpoint
		if isEvidence := textfile.ReadJSON(r.checkpointPath(), &last) == nil && last.Holds(ctx, tx, r.verifiers(true)) != nil; isEvidence {
			return nil
		}
		text, err := r.checkpoint(ctx, tx)
		if err != nil {
			return err
		}
		staging, err := r.blobs.Staging()
		if err != nil {
			return err
		}
		return atomicfile.Write(r.checkpointPath(), staging, bytes.NewReader(text))
	})
}
