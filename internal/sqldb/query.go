package sqldb

import (
	"context"
	"database/sql"
	"strings"
)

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

// Scanner reads the present row as a T.
type Scanner[T any] func(*sql.Rows) (T, error)

// All returns every row of a query, each as scan reads it.
func All[T any](ctx context.Context, db Querier, scan Scanner[T], query string, args ...any) ([]T, error) {
	var values []T
	collect := func(rows *sql.Rows) error {
		value, err := scan(rows)
		if err != nil {
			return err
		}
		values = append(values, value)
		return nil
	}
	err := Each(ctx, db, collect, query, args...)
	return values, err
}

// Column returns the one column of a query.
func Column(ctx context.Context, db Querier, query string, args ...any) ([]string, error) {
	return All(ctx, db, scanText, query, args...)
}

func scanText(rows *sql.Rows) (string, error) {
	var text string
	err := rows.Scan(&text)
	return text, err
}

// Value returns the one column of a query's first row. If there is no row, the error is sql.ErrNoRows.
func Value[T any](ctx context.Context, db Querier, query string, args ...any) (T, error) {
	var value T
	err := db.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}

// Where collects conditions that must all hold.
type Where struct {
	conditions []string
	Args       []any
}

// And adds a condition.
func (w *Where) And(condition string, args ...any) {
	w.conditions = append(w.conditions, condition)
	w.Args = append(w.Args, args...)
}

// If adds a condition, if it is wanted.
func (w *Where) If(wanted bool, condition string, args ...any) {
	if wanted {
		w.And(condition, args...)
	}
}

// String returns what follows WHERE. With no condition it holds for every row.
func (w *Where) String() string {
	return strings.Join(append([]string{"1 = 1"}, w.conditions...), " AND ")
}

var wildcards = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// Literal escapes a text for LIKE … ESCAPE '\'.
func Literal(text string) string { return wildcards.Replace(text) }
