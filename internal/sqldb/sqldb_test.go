package sqldb

import (
	"database/sql"
	"errors"
	"slices"
	"testing"

	_ "modernc.org/sqlite" // registers the driver
)

// openNotes returns a database in memory with one empty table, notes (text).
func openNotes(t *testing.T) *DB {
	t.Helper()
	pool, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	pool.SetMaxOpenConns(1) // each connection would have a database of its own
	db := SQLite(pool)
	t.Cleanup(func() { db.Close() })
	if _, err := db.ExecContext(t.Context(), "CREATE TABLE notes (text TEXT)"); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestAQueryIsAdaptedToItsDatabase(t *testing.T) {
	const query = "a = ? AND b = ?"
	for _, c := range []struct {
		postgres bool
		want     string
	}{{false, query}, {true, "a = $1 AND b = $2"}} {
		got, args := dialect{Postgres: c.postgres}.adapt(query, []any{"é\x00\xff?", 7})
		if got != c.want || !slices.Equal(args, []any{"é\ufffd\ufffd?", 7}) {
			t.Errorf("%+v: got %q with %q", c, got, args)
		}
	}
}

func TestATransactionIsKeptWholeOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		outcome error
		want    int
	}{{nil, 1}, {errors.New("it failed"), 0}} {
		db := openNotes(t)
		callbacks := 0
		err := InTransaction(t.Context(), db, func(tx *Tx) error {
			tx.AfterCommit(func() { callbacks++ })
			if _, err := tx.ExecContext(t.Context(), "INSERT INTO notes VALUES ('a')"); err != nil {
				return err
			}
			return c.outcome
		})
		if !errors.Is(err, c.outcome) {
			t.Fatalf("got %v, want %v", err, c.outcome)
		}
		rows, err := Value[int](t.Context(), db, "SELECT count(*) FROM notes")
		if err != nil || rows != c.want || callbacks != c.want {
			t.Errorf("after %v: %d rows, %d callbacks, error %v", c.outcome, rows, callbacks, err)
		}
	}
}

func TestWildcardsInALiteralMatchOnlyThemselves(t *testing.T) {
	db := openNotes(t)
	notes := []string{"a%c", "a_c", `a\c`, "abc"}
	for _, note := range notes {
		if _, err := db.ExecContext(t.Context(), "INSERT INTO notes VALUES (?)", note); err != nil {
			t.Fatal(err)
		}
	}
	for _, note := range notes {
		var where Where
		where.If(false, "text = ?", "unwanted")
		where.And(`text LIKE ? ESCAPE '\'`, Literal(note))
		got, err := Column(t.Context(), db, "SELECT text FROM notes WHERE "+where.String(), where.Args...)
		if err != nil || !slices.Equal(got, []string{note}) {
			t.Errorf("%s: got %q, %v", note, got, err)
		}
	}
}
