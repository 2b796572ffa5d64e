// Package database opens the registry's SQLite file and brings its schema up to date.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"syscall"

	_ "modernc.org/sqlite" // registers the driver
)

// migrations are applied in order, once each; the file's user_version counts those done.
// A released one is never edited.
var migrations = []string{`
CREATE TABLE entries (
	id           INTEGER PRIMARY KEY AUTOINCREMENT,
	name         TEXT NOT NULL,
	version      TEXT NOT NULL,
	source       TEXT NOT NULL,
	owner        TEXT NOT NULL,
	image        TEXT NOT NULL,
	launch       TEXT NOT NULL, -- a digest of how it is started
	source_digest  TEXT NOT NULL,
	surface_digest TEXT NOT NULL,
	verdict      TEXT NOT NULL,
	status       TEXT NOT NULL,
	submitted_at TEXT NOT NULL,
	report       TEXT NOT NULL, -- this and the next five are digests of blobs, or empty
	recipe       TEXT NOT NULL,
	sbom         TEXT NOT NULL,
	trace        TEXT NOT NULL,
	signature    TEXT NOT NULL DEFAULT '',
	attestations TEXT NOT NULL DEFAULT '',
	signed_seq   INTEGER NOT NULL DEFAULT 0 -- the audit record of its approval
);
CREATE INDEX entries_by_name ON entries (name, id);
CREATE INDEX entries_by_image ON entries (image);

CREATE TABLE name_keys (key TEXT, entry INTEGER, PRIMARY KEY (key, entry)) WITHOUT ROWID;

CREATE TABLE rescans (
	id        INTEGER PRIMARY KEY,
	selection TEXT NOT NULL,
	started   INTEGER NOT NULL,
	finished  BOOLEAN NOT NULL DEFAULT false
);
CREATE TABLE rescan_results (
	rescan   INTEGER NOT NULL,
	entry    INTEGER NOT NULL,
	at       INTEGER NOT NULL,
	complete BOOLEAN NOT NULL,
	result   TEXT NOT NULL,
	PRIMARY KEY (rescan, entry)
);
CREATE INDEX rescan_results_by_entry ON rescan_results (entry, complete, at);

CREATE TABLE alerts (
	id   INTEGER PRIMARY KEY,
	key  TEXT NOT NULL UNIQUE,
	body TEXT NOT NULL,
	sent BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE waivers (
	image   TEXT NOT NULL,
	finding TEXT NOT NULL,
	reason  TEXT NOT NULL,
	author  TEXT NOT NULL,
	expires INTEGER NOT NULL,
	PRIMARY KEY (image, finding)
);

CREATE TABLE audit (
	seq       INTEGER PRIMARY KEY,
	entry     INTEGER NOT NULL,
	record    TEXT NOT NULL,
	signature BLOB NOT NULL
);
CREATE INDEX audit_by_entry ON audit (entry, seq) WHERE entry != 0;
CREATE TRIGGER audit_is_not_edited BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
`}

// Querier is a database or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open opens or creates the database at path.
func Open(ctx context.Context, path string) (*sql.DB, error) {
	// SQLite does not wait its turn when several processes switch a new file to WAL.
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("it is in format %d, and this vet reads up to %d\n  next: upgrade vet", version, len(migrations))
	}
	for ; version < len(migrations); version++ {
		err := InTransaction(ctx, db, func(tx Querier) error {
			_, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// InTransaction runs work as the only writer, and keeps all of it or none.
func InTransaction(ctx context.Context, db *sql.DB, work func(Querier) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// Each calls visit for every row of a query.
func Each(ctx context.Context, db Querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
