package sqldb

import (
	"context"
	"errors"
)

// ErrLocked says that somebody else holds a lock.
var ErrLocked = errors.New("the lock is held")

// namedLocks is the first key of every advisory lock that has a name. The second is the name's hash.
const namedLocks = 0x76657402

// watchPeer is part of each statement that takes an advisory lock. It has PostgreSQL notice within half a minute that
// the holder's machine is gone, which by default takes two hours.
const watchPeer = `set_config('tcp_keepalives_idle', '10', true),
	set_config('tcp_keepalives_interval', '5', true), set_config('tcp_keepalives_count', '3', true)`

// Lock waits for a named lock. Under PostgreSQL it keeps out every process that shares the database,
// and under SQLite only this process's other goroutines.
//
// A lock is lost with its connection, so it is for not doing work twice, and not for keeping data whole.
func (db *DB) Lock(ctx context.Context, name string) (unlock func(), err error) {
	select {
	case db.turnFor(name) <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return db.lockOthersOut(ctx, name, "SELECT true FROM pg_advisory_xact_lock($1, hashtext($2))")
}

// TryLock is Lock, but returns ErrLocked in place of waiting.
func (db *DB) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	select {
	case db.turnFor(name) <- struct{}{}:
	default:
		return nil, ErrLocked
	}
	return db.lockOthersOut(ctx, name, "SELECT pg_try_advisory_xact_lock($1, hashtext($2))")
}

// turnFor returns the channel that is full while this process has a lock, or waits for another process to let it go.
// So one lock ties up one connection at most.
func (db *DB) turnFor(name string) chan struct{} {
	turn, _ := db.turns.LoadOrStore(name, make(chan struct{}, 1))
	return turn.(chan struct{})
}

// lockOthersOut takes a lock from the other processes, for a caller that has this process's turn.
func (db *DB) lockOthersOut(ctx context.Context, name, take string) (unlock func(), err error) {
	endTurn := func() { <-db.turnFor(name) }
	if !db.Postgres {
		return endTurn, nil
	}
	// The lock belongs to a transaction and not to a session, so that it also works through a connection pooler.
	holder, err := db.SQL.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		endTurn()
		return nil, err
	}
	unlock = func() {
		_ = holder.Rollback() // if this fails, the connection is gone, and the lock with it
		endTurn()
	}
	const mayIdle = "set_config('idle_in_transaction_session_timeout', '0', true)"
	if _, err := holder.ExecContext(ctx, "SELECT "+watchPeer+", "+mayIdle); err != nil {
		unlock()
		return nil, err
	}
	isTaken, err := Value[bool](ctx, holder, take, namedLocks, name)
	if err != nil {
		unlock()
		return nil, err
	}
	if !isTaken {
		unlock()
		return nil, ErrLocked
	}
	return unlock, nil
}
