// Package decisions says what may happen to an entry, signs what is approved, and verifies that again before it runs.
// It never gives a verdict: it stores the one that the caller's judge gave, and the decisions of people.
//
// Each decision is one transaction, which holds both its audit records and its changes to the store.
package decisions

import (
	"context"
	"slices"
	"sync/atomic"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/store"
)

// Authority takes and verifies the decisions of one registry.
type Authority struct {
	store *store.Store
	log   *audit.Log
	keys  *keys.Folder

	approvalsChanged atomic.Bool
}

// New returns the authority over a store, which records its decisions in log and signs with the keys in folder.
func New(s *store.Store, log *audit.Log, folder *keys.Folder) *Authority {
	return &Authority{store: s, log: log, keys: folder}
}

// TakeChanged reports whether an approval was signed or withdrawn, or the key rotated, since it was last called.
func (a *Authority) TakeChanged() bool { return a.approvalsChanged.Swap(false) }

// transaction is one actor's turn as the only writer.
type transaction struct {
	*store.Tx
	authority *Authority
	actor     string
}

func (a *Authority) inTransaction(ctx context.Context, actor string, work func(transaction) error) error {
	return a.store.InTransaction(ctx, func(tx *store.Tx) error {
		return work(transaction{Tx: tx, authority: a, actor: actor})
	})
}

// record appends events to the audit log, and returns the number of the last.
func (t transaction) record(ctx context.Context, events ...audit.Event) (seq int64, err error) {
	return t.authority.log.Append(ctx, t.Tx, t.actor, events...)
}

// standing is an entry as it is now, when no one else can change it. The caller's copy of it may be out of date.
type standing struct {
	entry store.Entry
	// sameServer is each submission of its image under its name or with its launch, newest first, itself included.
	sameServer []store.Entry
}

// decide runs work in one transaction, on an entry as it then stands.
func (a *Authority) decide(
	ctx context.Context, actor string, e store.Entry, work func(transaction, standing) error,
) error {
	return a.inTransaction(ctx, actor, func(tx transaction) error {
		sameServer, err := tx.SameServer(ctx, e)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(sameServer, func(other store.Entry) bool { return other.ID == e.ID })
		if at < 0 {
			return store.ErrNotFound
		}
		return work(tx, standing{entry: sameServer[at], sameServer: sameServer})
	})
}
