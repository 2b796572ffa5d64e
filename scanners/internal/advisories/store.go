// Package advisories keeps a copy of OSV's records, and holds packages against it.
package advisories

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	_ "modernc.org/sqlite" // registers the driver

	"vet.invalid/vet/reports"
)

const format = 1

const schema = `
CREATE TABLE IF NOT EXISTS advisories (ecosystem TEXT, package TEXT, id TEXT, record TEXT NOT NULL, PRIMARY KEY (ecosystem, package, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS advisories_by_id ON advisories (id);
CREATE TABLE IF NOT EXISTS ecosystems (name TEXT PRIMARY KEY, updated INTEGER NOT NULL);
PRAGMA user_version = 1`

// Store is the path of the database.
type Store string

func (s Store) open(ctx context.Context) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: string(s), RawQuery: "_txlock=immediate&_pragma=busy_timeout(600000)&_pragma=journal_mode(WAL)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	var version int
	switch err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err == nil && version == 0:
		_, err = db.ExecContext(ctx, schema)
	case version > format:
		err = fmt.Errorf("it is in format %d, and this vet reads up to %d", version, format)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the advisories in %s: %w\n  next: remove that file, then: vet db update", s, err), db.Close())
	}
	return db, nil
}

// Check returns the findings for some packages, and when each ecosystem's records were last brought up to date.
func (s Store) Check(ctx context.Context, own reports.Package, packages []reports.Package) (findings []reports.Finding, updated map[string]time.Time, err error) {
	if _, err := os.Stat(string(s)); errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	updated = map[string]time.Time{}
	for _, ecosystem := range ecosystems {
		var seconds int64
		if db.QueryRowContext(ctx, "SELECT updated FROM ecosystems WHERE name = ?", ecosystem).Scan(&seconds) == nil {
			updated[ecosystem] = time.Unix(seconds, 0)
		}
	}
	for _, p := range packages {
		records, err := recordsOf(ctx, db, p)
		if err != nil {
			return nil, nil, fmt.Errorf("read the advisories in %s: %w", s, err)
		}
		findings = append(findings, judge(p, p.Ecosystem == own.Ecosystem && normalName(p) == normalName(own), records)...)
	}
	return findings, updated, nil
}

func recordsOf(ctx context.Context, db *sql.DB, p reports.Package) (records []record, err error) {
	rows, err := db.QueryContext(ctx, "SELECT record FROM advisories WHERE ecosystem = ? AND package = ? ORDER BY id", p.Ecosystem, normalName(p))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var raw []byte
		var r record
		if err := errors.Join(rows.Scan(&raw), json.Unmarshal(raw, &r)); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, rows.Err()
}
