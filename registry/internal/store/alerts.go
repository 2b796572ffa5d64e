package store

import (
	"context"
	"database/sql"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/sqldb"
)

// QueueAlerts keeps alerts until they are sent. One whose key was seen before is dropped.
func (s *Store) QueueAlerts(ctx context.Context, alerts []alert.Alert) error {
	return queueAlerts(ctx, s.db, alerts)
}

// QueueAlerts is Store.QueueAlerts within the transaction.
func (t *Tx) QueueAlerts(ctx context.Context, alerts []alert.Alert) error {
	return queueAlerts(ctx, t.db, alerts)
}

func queueAlerts(ctx context.Context, db sqldb.Querier, alerts []alert.Alert) error {
	const statement = "INSERT INTO alerts (key, body) VALUES (?, ?) ON CONFLICT DO NOTHING"
	for _, queued := range alerts {
		if _, err := db.ExecContext(ctx, statement, queued.Key, queued.Body); err != nil {
			return err
		}
	}
	return nil
}

// WaitingAlerts returns those that are not sent yet, oldest first.
func (r Reader) WaitingAlerts(ctx context.Context) ([]alert.Alert, error) {
	return sqldb.All(ctx, r.db, scanAlert, "SELECT key, body FROM alerts WHERE NOT sent ORDER BY id")
}

func scanAlert(rows *sql.Rows) (alert.Alert, error) {
	var waiting alert.Alert
	err := rows.Scan(&waiting.Key, &waiting.Body)
	return waiting, err
}

// MarkAlertSent keeps the alert with a key from being sent again.
func (s *Store) MarkAlertSent(ctx context.Context, key string) error {
	return s.exec(ctx, "UPDATE alerts SET sent = true WHERE key = ?", key)
}
