// Package decisions says what may happen to an entry, signs what is approved, and verifies that again before it runs.
// It never gives a verdict: it stores the one that the caller's judge gave, and the decisions of people.
//
// Each decision is one transaction, which holds both its audit records and its changes to the store. It goes by
// signed records alone: waivers and endorsements are read from the log, and the rows are first held to it.
package decisions

import (
	"context"
	"os"
	"slices"
	"sync/atomic"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// Authority takes and verifies the decisions of one registry.
type Authority struct {
	Index index.Index

	store *store.Store
	log   *audit.Log
	keys  *keys.Folder

	approvalsChanged atomic.Bool
}

// New returns the authority over a store, which records its decisions in log and signs with the keys in folder.
// warn is told when rows had to be put right.
func New(s *store.Store, log *audit.Log, folder *keys.Folder, warn func(string)) *Authority {
	a := &Authority{store: s, log: log, keys: folder}
	a.Index = index.Index{Store: s, Log: log, EvidenceOf: a.attestedEvidence, Warn: func(message string) {
		a.approvalsChanged.Store(true) // what was published of those rows is out of date
		warn(message)
	}}
	return a
}

// TakeChanged reports whether an approval was signed or withdrawn, or the key rotated, since it was last called.
func (a *Authority) TakeChanged() bool { return a.approvalsChanged.Swap(false) }

// CheckLog refuses a log that is older than its checkpoints.
func (a *Authority) CheckLog(ctx context.Context, in store.Reader) error {
	return a.log.CheckNotRolledBack(ctx, in)
}

// transaction is one actor's turn as the only writer.
type transaction struct {
	*store.Tx
	authority *Authority
	actor     string
}

func (a *Authority) inTransaction(ctx context.Context, actor string, work func(transaction) error) error {
	release := a.holdBlobs()
	defer release()
	return a.store.InTransaction(ctx, func(tx *store.Tx) error {
		if err := a.CheckLog(ctx, tx.Reader); err != nil {
			return err
		}
		return work(transaction{Tx: tx, authority: a, actor: actor})
	})
}

// holdBlobs keeps a prune away, which would take a blob that is stored but not yet recorded for an orphan.
func (a *Authority) holdBlobs() (release func()) {
	var holds workdir.Holds
	_ = os.MkdirAll(a.store.Blobs.Dir, 0o700) // if it cannot be made, no blob can be stored either
	holds.Hold(a.store.Blobs.Dir)
	return holds.Release
}

// record appends events to the audit log, and returns the number of the last.
func (t transaction) record(ctx context.Context, events ...audit.Event) (seq int64, err error) {
	return t.authority.log.Append(ctx, t.Tx, t.actor, events...)
}

// settle holds the rows of a name and an image to the log.
func (t transaction) settle(ctx context.Context, scope store.Scope) error {
	return t.authority.Index.Settle(ctx, t.Tx, t.actor, scope)
}

// standing is an entry as it is now, when no one else can change it. The caller's copy of it may be out of date.
type standing struct {
	entry store.Entry
	// sameServer is each submission of its image under its name or with its launch, newest first, itself included.
	sameServer []store.Entry
	records    imageRecords
}

// sameCode is sameServer without the other surfaces of a hosted server, whose image says nothing of what it runs.
func (s standing) sameCode() []store.Entry {
	return slices.DeleteFunc(slices.Clone(s.sameServer), func(other store.Entry) bool {
		return store.IsHosted(s.entry) && store.RefsOf(other).Surface != store.RefsOf(s.entry).Surface
	})
}

// decide runs work in one transaction, on an entry as it then stands.
func (a *Authority) decide(
	ctx context.Context, actor string, e store.Entry, work func(transaction, standing) error,
) error {
	return a.inTransaction(ctx, actor, func(tx transaction) error {
		now, err := tx.verifiedStanding(ctx, e)
		if err != nil {
			return err
		}
		if err := tx.checkUnmoved(ctx, now, store.RefsOf(e).Seen); err != nil {
			return err
		}
		return work(tx, now)
	})
}

func (t transaction) verifiedStanding(ctx context.Context, e store.Entry) (standing, error) {
	if err := t.settle(ctx, store.Scope{Name: e.Name, Image: e.Image}); err != nil {
		return standing{}, err
	}
	now, err := t.standingOf(ctx, e)
	if err != nil {
		return standing{}, err
	}
	now.records, err = t.authority.recordsOfImage(ctx, t.Reader, e.Image)
	return now, err
}

// standingOf goes by the rows alone, and gives no records.
func (t transaction) standingOf(ctx context.Context, e store.Entry) (standing, error) {
	sameServer, err := t.SameServer(ctx, e)
	if err != nil {
		return standing{}, err
	}
	at := slices.IndexFunc(sameServer, func(other store.Entry) bool { return other.ID == e.ID })
	if at < 0 || !store.IsSameEntry(sameServer[at], e) {
		return standing{}, refusal.Errorf("entry #%d is not %s\n  next: look at it again with vet show", e.ID, e)
	}
	return standing{entry: sameServer[at], sameServer: sameServer}, nil
}
