package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
)

// A re-scan that was interrupted, and that began longer ago than this, starts afresh.
const resumeWithin = 20 * time.Hour

// BeginRescan returns the ID of the last re-scan if that was over the same selection and was interrupted.
// Otherwise it starts a new one.
func (s *Store) BeginRescan(ctx context.Context, selection string) (id int64, err error) {
	const interrupted = `SELECT id FROM rescans
		WHERE selection = ? AND NOT finished AND started > ? AND id = (SELECT max(id) FROM rescans)`
	id, err = sqldb.Value[int64](ctx, s.db, interrupted, selection, time.Now().Add(-resumeWithin).Unix())
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	const start = "INSERT INTO rescans (selection, started) VALUES (?, ?) RETURNING id"
	return sqldb.Value[int64](ctx, s.db, start, selection, time.Now().Unix())
}

// FinishRescan marks a re-scan as one that need not be resumed.
func (s *Store) FinishRescan(ctx context.Context, rescan int64) error {
	return s.exec(ctx, "UPDATE rescans SET finished = true WHERE id = ?", rescan)
}

// PutRescanResult stores what a re-scan made of an entry. An entry that could not be checked in full stays overdue.
func (t *Tx) PutRescanResult(ctx context.Context, rescan int64, e Entry, result reports.RescanResult) error {
	raw, err := json.Marshal(result)
	if err != nil {
		return err
	}
	const statement = "INSERT INTO rescan_results VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
	quiet := result.Status == reports.Unchanged && len(result.Changes) == 0
	if err := t.exec(ctx, statement, rescan, e.ID, time.Now().Unix(), quiet, string(raw)); err != nil {
		return err
	}
	if len(result.Errors) > 0 {
		return nil
	}
	return t.exec(ctx, "UPDATE entries SET checked_at = ? WHERE id = ?", timestamp(), e.ID)
}

// RescanResults returns what a re-scan has saved so far, each result as JSON.
func (r Reader) RescanResults(ctx context.Context, rescan int64) ([]string, error) {
	return sqldb.Column(ctx, r.db, "SELECT result FROM rescan_results WHERE rescan = ? ORDER BY entry", rescan)
}

// PastResult is what a re-scan made of an entry.
type PastResult struct {
	reports.RescanResult
	Entry, At int64
}

// PastResults returns the latest results for a name. With no name it returns the latest that found something.
func (r Reader) PastResults(ctx context.Context, name string, limit int) ([]PastResult, error) {
	var where sqldb.Where
	where.If(name != "", "entry IN (SELECT id FROM entries WHERE name = ?)", name)
	where.If(name == "", "NOT quiet")
	query := "SELECT entry, at, result FROM rescan_results WHERE " + where.String() +
		" ORDER BY rescan DESC, entry LIMIT ?"
	return sqldb.All(ctx, r.db, scanPastResult, query, append(where.Args, limit)...)
}

// NotableResults returns the results since some time that found something, the latest first.
// One that came again and again is returned once, with its last time. A name, unless it is empty, narrows them.
func (r Reader) NotableResults(ctx context.Context, name string, since time.Time) ([]PastResult, error) {
	var where sqldb.Where
	where.And("NOT quiet AND at >= ?", since.Unix())
	where.If(name != "", "entry IN (SELECT id FROM entries WHERE name = ?)", name)
	query := "SELECT entry, max(at), result FROM rescan_results WHERE " + where.String() +
		" GROUP BY entry, result ORDER BY max(rescan) DESC, entry"
	return sqldb.All(ctx, r.db, scanPastResult, query, where.Args...)
}

func scanPastResult(rows *sql.Rows) (PastResult, error) {
	var past PastResult
	var raw []byte
	if err := rows.Scan(&past.Entry, &past.At, &raw); err != nil {
		return PastResult{}, err
	}
	err := json.Unmarshal(raw, &past.RescanResult)
	return past, err
}

// PastRescan is one run over the entries.
type PastRescan struct {
	Started, Entries, Notable int64
	Selection                 string
	Finished                  bool
}

// PastRescans returns the latest re-scans, newest first.
func (r Reader) PastRescans(ctx context.Context, limit int) ([]PastRescan, error) {
	const query = `SELECT started, selection, finished,
		(SELECT count(*) FROM rescan_results WHERE rescan = id),
		(SELECT count(*) FROM rescan_results WHERE rescan = id AND NOT quiet)
		FROM rescans ORDER BY id DESC LIMIT ?`
	return sqldb.All(ctx, r.db, scanPastRescan, query, limit)
}

func scanPastRescan(rows *sql.Rows) (PastRescan, error) {
	var past PastRescan
	err := rows.Scan(&past.Started, &past.Selection, &past.Finished, &past.Entries, &past.Notable)
	return past, err
}
