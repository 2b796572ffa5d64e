package sqldb_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sqldb"
)

// mustExclude requires that a lock which one holds keeps the other out, by its name and only until it is let go.
func mustExclude(t *testing.T, one, other *sqldb.DB) {
	unlock, err := one.Lock(t.Context(), "publish")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := other.TryLock(t.Context(), "publish"); !errors.Is(err, sqldb.ErrLocked) {
		t.Errorf("to try the same lock gave %v", err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := other.Lock(brief, "publish"); err == nil {
		t.Fatal("two hold the same lock")
	}
	unlockAnother, err := other.TryLock(t.Context(), "alerts")
	if err != nil {
		t.Fatalf("a lock of another name: %v", err)
	}
	unlockAnother()
	unlock()
	unlock, err = other.Lock(t.Context(), "publish")
	if err != nil {
		t.Fatalf("once it was let go: %v", err)
	}
	unlock()
}

func TestALockKeepsOutOtherGoroutines(t *testing.T) {
	db := sqldb.SQLite(nil)
	mustExclude(t, db, db)
}

func TestALockInPostgresKeepsOutOtherProcessesUntilItsHolderIsGone(t *testing.T) {
	postgres := testenv.NewPostgres(t)
	connect := func(name string) *sqldb.DB {
		pool, err := sql.Open("pgx", postgres.URL("vet", "postgres")+"&application_name="+name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pool.Close() })
		return sqldb.Postgres(pool)
	}
	one := connect("one")
	other := connect("other")
	mustExclude(t, one, other)

	abandon, err := one.Lock(t.Context(), "publish")
	if err != nil {
		t.Fatal(err)
	}
	defer abandon()
	postgres.Run("psql", "-c", "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'one'")
	unlock, err := other.Lock(t.Context(), "publish")
	if err != nil {
		t.Fatal(err)
	}
	unlock()
}
