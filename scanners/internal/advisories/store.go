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

// Ecosystems are those whose records are kept.
var Ecosystems = []string{reports.Npm, reports.PyPI, reports.Go}

// format is the user_version that schema sets.
const format = 1

const schema = `
CREATE TABLE IF NOT EXISTS advisories (ecosystem TEXT, package TEXT, id TEXT, record TEXT NOT NULL, ` +
	`PRIMARY KEY (ecosystem, package, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS advisories_by_id ON advisories (id);
CREATE TABLE IF NOT EXISTS ecosystems (name TEXT PRIMARY KEY, updated INTEGER NOT NULL);
PRAGMA user_version = 1`

// Store is the path of the database.
type Store string

func (s Store) open(ctx context.Context) (*sql.DB, error) {
	address := url.URL{
		Scheme:   "file",
		Path:     string(s),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(600000)&_pragma=journal_mode(WAL)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	if err := ensureSchema(ctx, db); err != nil {
		err = fmt.Errorf("open the advisories in %s: %w\n  next: remove that file, then: vet db update", s, err)
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// ensureSchema makes the tables of a new database, and refuses one that a later vet wrote.
func ensureSchema(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > format {
		return fmt.Errorf("it is in format %d, and this vet reads up to %d", version, format)
	}
	if version != 0 {
		return nil
	}
	_, err := db.ExecContext(ctx, schema)
	return err
}

// Check returns the findings for some packages, and when each ecosystem's records were last brought up to date.
// own is the server's package. If there is no database, it returns nothing and makes none.
func (s Store) Check(
	ctx context.Context, own reports.Package, packages []reports.Package,
) (findings []reports.Finding, updated map[string]time.Time, err error) {
	if _, err := os.Stat(string(s)); errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	updated = updateTimes(ctx, db)
	for _, p := range packages {
		records, err := recordsOf(ctx, db, p)
		if err != nil {
			return nil, nil, fmt.Errorf("read the advisories in %s: %w", s, err)
		}
		findings = append(findings, judge(p, isSamePackage(p, own), records)...)
	}
	return findings, updated, nil
}

// updateTimes leaves out an ecosystem whose time cannot be read, so that it counts as never updated.
func updateTimes(ctx context.Context, db *sql.DB) map[string]time.Time {
	updated := map[string]time.Time{}
	for _, ecosystem := range Ecosystems {
		var seconds int64
		row := db.QueryRowContext(ctx, "SELECT updated FROM ecosystems WHERE name = ?", ecosystem)
		if row.Scan(&seconds) == nil {
			updated[ecosystem] = time.Unix(seconds, 0)
		}
	}
	return updated
}

func recordsOf(ctx context.Context, db *sql.DB, p reports.Package) ([]record, error) {
	const query = "SELECT record FROM advisories WHERE ecosystem = ? AND package = ? ORDER BY id"
	rows, err := db.QueryContext(ctx, query, p.Ecosystem, normalName(p))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records []record
	for rows.Next() {
		var raw []byte
		if err := rows.Scan(&raw); err != nil {
			return nil, err
		}
		var r record
		if err := json.Unmarshal(raw, &r); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, rows.Err()
}
