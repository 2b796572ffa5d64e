// Package maintenance holds the recurring work on a registry that changes no entry's status:
// keeping what a re-scan found, sending alerts, pruning, and backups.
package maintenance

import (
	"context"
	"encoding/base64"
	"strings"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Rescan is one run over some entries.
type Rescan struct {
	store *store.Store
	log   *audit.Log
	actor string
	id    int64
}

// BeginRescan resumes the last run over the same selection if that was interrupted, and otherwise starts one.
func BeginRescan(ctx context.Context, s *store.Store, log *audit.Log, actor, selection string) (Rescan, error) {
	id, err := s.BeginRescan(ctx, selection)
	return Rescan{store: s, log: log, actor: actor, id: id}, err
}

// Results returns what the run has saved so far, each result as JSON.
func (r Rescan) Results(ctx context.Context) ([]string, error) {
	return r.store.RescanResults(ctx, r.id)
}

// Save stores an entry's result together with its alerts, so that neither is lost without the other.
// An entry that could not be checked in full stays overdue.
func (r Rescan) Save(ctx context.Context, e store.Entry, result reports.RescanResult, alerts []alert.Alert) error {
	return r.store.InTransaction(ctx, func(tx *store.Tx) error {
		if err := tx.PutRescanResult(ctx, r.id, e, result); err != nil {
			return err
		}
		if err := tx.QueueAlerts(ctx, alerts); err != nil {
			return err
		}
		detail := map[string]any{"image": e.Image, "status": result.Status, "complete": len(result.Errors) == 0}
		_, err := r.log.Append(ctx, tx, r.actor, audit.Event{Kind: "rescanned", Subject: e.Name, Detail: detail})
		return err
	})
}

// Finish marks the run as one that need not be resumed.
func (r Rescan) Finish(ctx context.Context) error { return r.store.FinishRescan(ctx, r.id) }

// SendAlerts gives send each alert that is waiting, with a signature of its body in base64.
// It stops at the first that cannot be sent, which goes on waiting.
func SendAlerts(ctx context.Context, s *store.Store, folder *keys.Folder, send func(alert.Alert, string) error) error {
	// A re-scan and each replica's chore would otherwise all send the same alert.
	unlock, err := s.DB.Lock(ctx, "alerts")
	if err != nil {
		return err
	}
	defer unlock()
	waiting, err := s.WaitingAlerts(ctx)
	if err != nil || len(waiting) == 0 {
		return err
	}
	signer, err := folder.Signer()
	if err != nil {
		return err
	}
	for _, next := range waiting {
		signature, err := signer.SignMessage(strings.NewReader(next.Body))
		if err != nil {
			return err
		}
		if err := send(next, base64.StdEncoding.EncodeToString(signature)); err != nil {
			return err
		}
		// It has gone out, so it is marked even if ctx has ended meanwhile.
		if err := s.MarkAlertSent(context.WithoutCancel(ctx), next.Key); err != nil {
			return err
		}
	}
	return nil
}
