// Package sqldb gives SQLite and PostgreSQL one face. Queries are written once, with ? for each argument.
package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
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
}

// SQLite returns the DB of an open SQLite file.
func SQLite(pool *sql.DB) *DB { return &DB{dialect{inner: pool}, pool} }

// Postgres returns the DB of a pool of PostgreSQL connections.
func Postgres(pool *sql.DB) *DB { return &DB{dialect{inner: pool, Postgres: true}, pool} }

// Tx is a transaction.
type Tx struct {
	dialect
	SQL       *sql.Tx
	committed []func()
}

type dialect struct {
	inner    Querier
	Postgres bool
}

func (d dialect) adapt(query string, args []any) (string, []any) {
	storable := make([]any, len(args))
	for i, arg := range args {
		if text, isText := arg.(string); isText { // a server's words may hold what neither's text can
			arg = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
		}
		storable[i] = arg
	}
	if !d.Postgres {
		return query, storable
	}
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			fmt.Fprintf(&numbered, "$%d", i)
		}
		numbered.WriteString(part)
	}
	return numbered.String(), storable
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

// AfterCommit has something done if the transaction is kept.
func (tx *Tx) AfterCommit(do func()) { tx.committed = append(tx.committed, do) }

// writerLock is the advisory lock that makes PostgreSQL take one writer at a time, as the audit chain needs.
const writerLock = 0x76657401

// InTransaction runs work as the only writer, and keeps all of it or none.
func InTransaction(ctx context.Context, db *DB, work func(*Tx) error) error {
	begun, err := db.SQL.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	tx := &Tx{dialect: dialect{begun, db.Postgres}, SQL: begun}
	if db.Postgres {
		_, err = tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(?)", writerLock)
	}
	if err == nil {
		err = work(tx)
	}
	if err != nil {
		_ = begun.Rollback()
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for _, do := range tx.committed {
		do()
	}
	return nil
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

// Column returns the one column of a query.
func Column(ctx context.Context, db Querier, query string, args ...any) (values []string, err error) {
	err = Each(ctx, db, func(rows *sql.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

// Where collects conditions that must all hold.
type Where struct {
	conditions []string
	Args       []any
}

// If adds a condition, if it is wanted.
func (w *Where) If(wanted bool, condition string, args ...any) {
	if wanted {
		w.conditions, w.Args = append(w.conditions, condition), append(w.Args, args...)
	}
}

func (w *Where) String() string {
	return strings.Join(append([]string{"1 = 1"}, w.conditions...), " AND ")
}

var wildcards = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// Literal escapes a text for LIKE … ESCAPE '\'.
func Literal(text string) string { return wildcards.Replace(text) }
