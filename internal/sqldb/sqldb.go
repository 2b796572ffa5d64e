// Package sqldb lets one query serve both SQLite and PostgreSQL. A query has a ? for each argument.
package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Querier is a database or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// DB is an open database.
type DB struct {
	dialect
	SQL *sql.DB

	turns *sync.Map // a chan struct{} for each lock, by its name
}

// SQLite returns the DB of an open SQLite file.
func SQLite(pool *sql.DB) *DB {
	return &DB{dialect: dialect{inner: pool}, SQL: pool, turns: &sync.Map{}}
}

// Postgres returns the DB of a pool of PostgreSQL connections.
func Postgres(pool *sql.DB) *DB {
	return &DB{dialect: dialect{inner: pool, Postgres: true}, SQL: pool, turns: &sync.Map{}}
}

// Tx is a transaction.
type Tx struct {
	dialect
	SQL         *sql.Tx
	afterCommit []func()
}

// dialect is a Querier that rewrites each query and its arguments for the database behind it.
type dialect struct {
	inner    Querier
	Postgres bool
}

func (d dialect) adapt(query string, args []any) (string, []any) {
	if d.Postgres {
		query = numberParameters(query)
	}
	return query, storable(args)
}

// numberParameters turns "a = ? AND b = ?" into "a = $1 AND b = $2".
func numberParameters(query string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			fmt.Fprintf(&numbered, "$%d", i)
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

// storable replaces NUL and invalid UTF-8 in each string. A server's text may hold them, and a text column cannot.
func storable(args []any) []any {
	cleaned := slices.Clone(args)
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			cleaned[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
		}
	}
	return cleaned
}

func (d dialect) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	query, args = d.adapt(query, args)
	return d.inner.ExecContext(ctx, query, args...)
}

func (d dialect) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = d.adapt(query, args)
	return d.inner.QueryContext(ctx, query, args...)
}

func (d dialect) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	query, args = d.adapt(query, args)
	return d.inner.QueryRowContext(ctx, query, args...)
}

// Close releases the database.
func (db *DB) Close() error { return db.SQL.Close() }

// AfterCommit arranges for do to be called once the transaction is committed, and never if it is rolled back.
func (tx *Tx) AfterCommit(do func()) { tx.afterCommit = append(tx.afterCommit, do) }

// writerLock is the advisory lock that makes PostgreSQL take one writer at a time, as the audit chain needs.
const writerLock = 0x76657401

// InTransaction runs work as the only writer, and keeps all of it or none.
func InTransaction(ctx context.Context, db *DB, work func(*Tx) error) error {
	begun, err := db.SQL.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	tx := &Tx{dialect: dialect{inner: begun, Postgres: db.Postgres}, SQL: begun}
	if err := tx.runAsOnlyWriter(ctx, work); err != nil {
		_ = begun.Rollback()
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for _, do := range tx.afterCommit {
		do()
	}
	return nil
}

// runAsOnlyWriter takes a lock only in PostgreSQL. SQLite is opened so that a transaction begins with its write lock.
func (tx *Tx) runAsOnlyWriter(ctx context.Context, work func(*Tx) error) error {
	if tx.Postgres {
		if _, err := tx.ExecContext(ctx, "SELECT "+watchPeer+", pg_advisory_xact_lock(?)", writerLock); err != nil {
			return err
		}
	}
	return work(tx)
}
