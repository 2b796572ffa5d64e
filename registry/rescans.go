package registry

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
)

// A run that was interrupted longer ago than this starts afresh.
const resumeWithin = 20 * time.Hour

// Rescan is one run over some entries.
type Rescan struct {
	registry *Registry
	id       int64
}

// BeginRescan resumes the last run over the same selection if that was interrupted, and otherwise starts one.
func (r *Registry) BeginRescan(ctx context.Context, selection string) (Rescan, error) {
	run := Rescan{registry: r}
	err := r.db.QueryRowContext(ctx, "SELECT id FROM rescans WHERE selection = ? AND NOT finished AND started > ? AND id = (SELECT max(id) FROM rescans)",
		selection, time.Now().Add(-resumeWithin).Unix()).Scan(&run.id)
	if errors.Is(err, sql.ErrNoRows) {
		err = r.db.QueryRowContext(ctx, "INSERT INTO rescans (selection, started) VALUES (?, ?) RETURNING id", selection, time.Now().Unix()).Scan(&run.id)
	}
	return run, err
}

// Results returns what the run has saved so far.
func (run Rescan) Results(ctx context.Context) ([]string, error) {
	return sqldb.Column(ctx, run.registry.db, "SELECT result FROM rescan_results WHERE rescan = ? ORDER BY entry", run.id)
}

// Alert is a message to be sent once. Key tells it from every other.
type Alert = alert.Alert

// Save stores an entry's result together with its alerts, so that neither is lost without the other.
// An entry that could not be checked in full stays overdue.
func (run Rescan) Save(ctx context.Context, e Entry, result reports.RescanResult, alerts []Alert) error {
	r, quiet := run.registry, result.Status == reports.Unchanged && len(result.Changes) == 0
	raw, _ := json.Marshal(result)
	return sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO rescan_results VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", run.id, e.ID, time.Now().Unix(), quiet, string(raw)); err != nil {
			return err
		}
		if len(result.Errors) == 0 {
			if _, err := tx.ExecContext(ctx, "UPDATE entries SET checked_at = ? WHERE id = ?", timestamp(), e.ID); err != nil {
				return err
			}
		}
		if err := queueAlerts(ctx, tx, alerts); err != nil {
			return err
		}
		_, err := r.append(ctx, tx, Event{Kind: "rescanned", Subject: e.Name, Detail: map[string]any{"image": e.Image, "status": result.Status}})
		return err
	})
}

// Finish marks the run as one that need not be resumed.
func (run Rescan) Finish(ctx context.Context) error {
	_, err := run.registry.db.ExecContext(ctx, "UPDATE rescans SET finished = true WHERE id = ?", run.id)
	return err
}

// QueueAlerts keeps alerts until they are sent. One whose key was seen before is dropped.
func (r *Registry) QueueAlerts(ctx context.Context, alerts ...Alert) error {
	return queueAlerts(ctx, r.db, alerts)
}

func queueAlerts(ctx context.Context, db sqldb.Querier, alerts []Alert) error {
	for _, alert := range alerts {
		if _, err := db.ExecContext(ctx, "INSERT INTO alerts (key, body) VALUES (?, ?) ON CONFLICT DO NOTHING", alert.Key, alert.Body); err != nil {
			return err
		}
	}
	return nil
}

// SendAlerts gives send each alert that is waiting, with the registry's signature of its body in base64.
func (r *Registry) SendAlerts(ctx context.Context, send func(alert Alert, signature string) error) error {
	var waiting []Alert
	err := sqldb.Each(ctx, r.db, func(rows *sql.Rows) error {
		waiting = append(waiting, Alert{})
		return rows.Scan(&waiting[len(waiting)-1].Key, &waiting[len(waiting)-1].Body)
	}, "SELECT key, body FROM alerts WHERE NOT sent ORDER BY id")
	if err != nil {
		return err
	}
	signer, err := r.keys.Signer()
	if err != nil {
		return err
	}
	for _, alert := range waiting {
		signature, err := signer.SignMessage(bytes.NewReader([]byte(alert.Body)))
		if err == nil {
			err = send(alert, base64.StdEncoding.EncodeToString(signature))
		}
		if err == nil {
			_, err = r.db.ExecContext(context.WithoutCancel(ctx), "UPDATE alerts SET sent = true WHERE key = ?", alert.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
