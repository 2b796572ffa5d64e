// Package store keeps the registry's rows in a database, and its images and evidence as blobs.
// All of the registry's queries are here. It decides nothing and signs nothing.
package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/database"
)

// DatabaseFile is the name of the SQLite file in a registry's home.
const DatabaseFile = "registry.db"

// Location says where a store is kept.
type Location struct {
	Home       string
	Database   string // a PostgreSQL URL; with none, the database is a file in Home
	Repository string // an OCI repository or a bucket for the blobs; with none, they are only in Home
}

// Reader has the queries that change nothing. Both a Store and a Tx are one.
type Reader struct {
	Blobs blobs.Layout
	db    sqldb.Querier
}

// Store is an open database beside its blobs.
type Store struct {
	Reader
	Home string
	DB   *sqldb.DB

	releaseBlobs func()
	unlisted     unlisted
}

// Open opens a store. It creates it on first use, and brings its schema up to date.
func Open(ctx context.Context, at Location) (*Store, error) {
	return open(at, func() (*sqldb.DB, error) {
		if at.Database != "" {
			return database.OpenPostgres(ctx, at.Database)
		}
		db, err := openFile(ctx, at.Home)
		return db, explain(err, at.Home)
	})
}

func openFile(ctx context.Context, home string) (*sqldb.DB, error) {
	if err := checkNotLost(home); err != nil {
		return nil, err
	}
	file := filepath.Join(home, DatabaseFile)
	if isReadOnly(home) {
		return database.ReadFile(ctx, file)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	keepReserve(home)
	return database.OpenFile(ctx, file)
}

// Connect opens a store that is kept in PostgreSQL, and leaves its schema as it is.
func Connect(ctx context.Context, at Location) (*Store, error) {
	return open(at, func() (*sqldb.DB, error) { return database.Connect(ctx, at.Database) })
}

func open(at Location, openDatabase func() (*sqldb.DB, error)) (*Store, error) {
	layout, releaseBlobs, err := blobs.InHome(at.Home, at.Repository)
	if err != nil {
		return nil, err
	}
	db, err := openDatabase()
	if err != nil {
		releaseBlobs()
		return nil, err
	}
	return &Store{Reader: Reader{Blobs: layout, db: db}, Home: at.Home, DB: db, releaseBlobs: releaseBlobs}, nil
}

// Close releases the store.
func (s *Store) Close() error {
	s.releaseBlobs()
	return s.DB.Close()
}

// CopyDatabase writes a consistent copy of an SQLite database, which may be in use, to a new file.
func (s *Store) CopyDatabase(ctx context.Context, path string) error {
	return s.exec(ctx, "VACUUM INTO ?", path)
}

func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.DB.ExecContext(ctx, statement, args...)
	return err
}

// Tx is a transaction. Its queries see its own changes.
type Tx struct {
	Reader
	tx *sqldb.Tx
}

// InTransaction runs work as the only writer, and keeps all of its rows or none. Blobs that it stores are always kept.
func (s *Store) InTransaction(ctx context.Context, work func(*Tx) error) error {
	if s.IsReadOnly() {
		return fmt.Errorf("the state folder %s is read-only, so nothing can be recorded\n"+
			"  next: make it writable, or set VET_HOME to a copy of it", s.Home)
	}
	err := sqldb.InTransaction(ctx, s.DB, func(tx *sqldb.Tx) error {
		return work(&Tx{Reader: Reader{Blobs: s.Blobs, db: tx}, tx: tx})
	})
	return explain(err, s.Home)
}

// IsReadOnly reports whether the database is a file in a folder that cannot be written.
func (s *Store) IsReadOnly() bool { return !s.DB.Postgres && isReadOnly(s.Home) }

// CheckFile has SQLite look through the whole of its file for damage.
func (s *Store) CheckFile(ctx context.Context) error {
	if s.DB.Postgres {
		return nil
	}
	found, err := sqldb.Value[string](ctx, s.DB, "PRAGMA quick_check(1)")
	if err == nil && found != "ok" {
		return fmt.Errorf("%s is damaged: %s\n  %s",
			DatabaseFile, strings.Join(strings.Fields(found), " "), restoreAdvice)
	}
	return explain(err, s.Home)
}

// HasWorkInHand reports whether a worker may have stored blobs that no entry names yet.
func (r Reader) HasWorkInHand(ctx context.Context) (bool, error) {
	count, err := sqldb.Value[int](ctx, r.db, "SELECT count(*) FROM tasks WHERE state IN ('running', 'examined')")
	return count > 0, err
}

// AfterCommit arranges for do to be called once the transaction is committed.
func (t *Tx) AfterCommit(do func()) { t.tx.AfterCommit(do) }

func (t *Tx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := t.tx.ExecContext(ctx, statement, args...)
	return err
}

// timestamp is the present time as an entry's row holds it.
func timestamp() string { return time.Now().UTC().Format(time.RFC3339) }
