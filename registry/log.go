package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/atomicfile"
	"vet.invalid/vet/internal/textfile"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/database"
)

type (
	// Event is something worth a record in the audit log.
	Event = audit.Event
	// Record is an Event at its place in the audit log.
	Record = audit.Record
)

// Log adds events to the audit log.
func (r *Registry) Log(ctx context.Context, events ...Event) error {
	return database.InTransaction(ctx, r.db, func(tx database.Querier) error {
		_, err := r.append(ctx, tx, events...)
		return err
	})
}

func (r *Registry) append(ctx context.Context, tx database.Querier, events ...Event) (int64, error) {
	signer, err := r.signer()
	if err != nil {
		return 0, err
	}
	for i := range events {
		events[i].By = r.actor
	}
	r.appended.Store(true)
	return audit.Append(ctx, tx, signer, events...)
}

// ReadLog visits the audit log's records in order.
func (r *Registry) ReadLog(ctx context.Context, visit func(Record) error) error {
	return asRefusal(audit.Read(ctx, r.db, r.verifier, 0, func(record Record, _ string) error { return visit(record) }))
}

// VerifyLog checks the audit log against the registry's own checkpoint and any
// saved ones, and returns its length. A log that was tampered with is a *Refusal.
func (r *Registry) VerifyLog(ctx context.Context, checkpointFiles ...string) (int64, error) {
	if _, err := os.Stat(r.checkpointPath()); err == nil {
		checkpointFiles = append(checkpointFiles, r.checkpointPath())
	}
	checkpoints := make([]audit.Checkpoint, len(checkpointFiles))
	for i, file := range checkpointFiles {
		if err := textfile.ReadJSON(file, &checkpoints[i]); err != nil {
			return 0, fmt.Errorf("read the checkpoint %s: %w", file, err)
		}
	}
	length, err := audit.Verify(ctx, r.db, r.verifier, checkpoints)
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

func (r *Registry) checkpoint(ctx context.Context, db database.Querier) ([]byte, error) {
	signer, err := r.signer()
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
	return database.InTransaction(ctx, r.db, func(tx database.Querier) error {
		// A checkpoint that no longer holds is the evidence, and must not be replaced.
		var last audit.Checkpoint
		if textfile.ReadJSON(r.checkpointPath(), &last) == nil && last.Holds(ctx, tx, r.verifier) != nil {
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
