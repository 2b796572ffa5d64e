// Package database opens the registry's database, and brings its schema up to date.
package database

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver

	"vet.invalid/vet/internal/sqldb"
)

//go:embed 001.sql
var firstSchema string

//go:embed 002.sql
var decisionIndexes string

//go:embed 003.sql
var requestsAndTrials string

// migrations are applied in order, once each. A released one is never edited.
// Only the service needs more than the first, so a file that cannot be written is read without the others.
var migrations = []string{firstSchema, decisionIndexes, requestsAndTrials}

// dialect is what SQLite and PostgreSQL write differently in a migration.
type dialect struct {
	words        *strings.Replacer // for the words that start with $
	readVersion  string
	writeVersion string // a format for the version
}

var sqliteDialect = dialect{
	words: strings.NewReplacer(
		"$SERIAL", "INTEGER PRIMARY KEY AUTOINCREMENT",
		"$BYTES", "BLOB",
		"$SORTED", "TEXT",
		"$INSTR", "",
		"$AUDIT_IS_APPEND_ONLY", `
CREATE TRIGGER audit_is_not_edited BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); `+
			`END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END`,
	),
	readVersion:  "PRAGMA user_version",
	writeVersion: "PRAGMA user_version = %d",
}

var postgresDialect = dialect{
	words: strings.NewReplacer(
		"$SERIAL", "BIGSERIAL PRIMARY KEY",
		"$BYTES", "BYTEA",
		"$SORTED", `TEXT COLLATE "C"`,
		"$INSTR", "CREATE FUNCTION instr(TEXT, TEXT) RETURNS INT IMMUTABLE LANGUAGE SQL AS 'SELECT strpos($1, $2)';",
		"$AUDIT_IS_APPEND_ONLY", `
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''the audit log is append-only''; `+
			`END';
CREATE TRIGGER audit_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit EXECUTE FUNCTION refuse_change()`,
	),
	readVersion:  "SELECT count(*) FROM vet_migrations",
	writeVersion: "INSERT INTO vet_migrations VALUES (%d)",
}

// sqliteOptions have a transaction take the write lock as it begins, and wait a minute for it.
// A commit is on the disk when it returns, and what is deleted is overwritten.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)" +
	"&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)"

// Connect reaches PostgreSQL, and leaves its schema as it is.
func Connect(ctx context.Context, address string) (*sqldb.DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the database is not a URL such as postgres://vet@db.example.com/vet")
	}
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(8)
	if err := pool.PingContext(ctx); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return sqldb.Postgres(pool), nil
}

// OpenPostgres is Connect, with the schema brought up to date.
func OpenPostgres(ctx context.Context, address string) (*sqldb.DB, error) {
	db, err := Connect(ctx, address)
	if err != nil {
		return nil, err
	}
	err = sqldb.InTransaction(ctx, db, func(tx *sqldb.Tx) error {
		const versions = "CREATE TABLE IF NOT EXISTS vet_migrations (version BIGINT PRIMARY KEY)"
		if _, err := tx.ExecContext(ctx, versions); err != nil {
			return err
		}
		return postgresDialect.migrate(ctx, tx)
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// OpenFile opens or creates an SQLite file, and brings its schema up to date.
func OpenFile(ctx context.Context, path string) (*sqldb.DB, error) {
	// SQLite does not wait its turn when several processes switch a new file to WAL.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()
	address := fileURL(path, sqliteOptions)
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(8)
	db := sqldb.SQLite(pool)
	if err := migrateFile(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// ReadFile opens an SQLite file in a folder that cannot be written.
func ReadFile(ctx context.Context, path string) (*sqldb.DB, error) {
	// SQLite would make its two side files. If they are there, someone who can write has it open, or was killed.
	options := "mode=ro&immutable=1"
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		options = "mode=ro&_pragma=busy_timeout(60000)"
	}
	address := fileURL(path, options)
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0) // an immutable connection would never see what another user writes later
	db := sqldb.SQLite(pool)
	version, err := sqldb.Value[int](ctx, db, sqliteDialect.readVersion)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := checkVersion(version); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func checkVersion(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("it is in format %d, and this vet reads up to %d\n  next: upgrade vet",
			version, len(migrations))
	}
	return nil
}

// migrateFile reads the version first, so that opening a file that is up to date does not wait for a writer.
func migrateFile(ctx context.Context, db *sqldb.DB) error {
	version, err := sqldb.Value[int](ctx, db, sqliteDialect.readVersion)
	if err != nil {
		return err
	}
	if version == len(migrations) {
		return nil
	}
	return sqldb.InTransaction(ctx, db, func(tx *sqldb.Tx) error { return sqliteDialect.migrate(ctx, tx) })
}

// migrate applies the migrations that the database has not had yet.
func (d dialect) migrate(ctx context.Context, tx *sqldb.Tx) error {
	version, err := sqldb.Value[int](ctx, tx, d.readVersion)
	if err != nil {
		return err
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		script := d.words.Replace(migrations[version]) + fmt.Sprintf(d.writeVersion, version+1)
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
	}
	return nil
}

// fileURL names a file as SQLite wants it, which on Windows is as in file:///C:/vet/registry.db.
func fileURL(path, options string) url.URL {
	if filepath.VolumeName(path) != "" {
		path = "/" + filepath.ToSlash(path)
	}
	return url.URL{Scheme: "file", Path: path, RawQuery: options}
}
