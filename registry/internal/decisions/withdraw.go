package decisions

import (
	"context"

	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Reject refuses an entry that is not signed.
func (a *Authority) Reject(ctx context.Context, actor string, e store.Entry, reason string) error {
	return a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		if err := now.checkNotInUse(); err != nil {
			return err
		}
		return tx.move(ctx, now.entry, transition{to: reports.Rejected, reason: reason})
	})
}

// Revoke withdraws every approval of an entry's image under its name.
func (a *Authority) Revoke(ctx context.Context, actor string, e store.Entry, reason string) error {
	return a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		approved, err := now.approvalsToRevoke()
		if err != nil {
			return err
		}
		return tx.revoke(ctx, approved, reason)
	})
}

// RevokeAll withdraws every approval under a name, and returns the entries as they were before.
func (a *Authority) RevokeAll(ctx context.Context, actor, name, reason string) ([]store.Entry, error) {
	var approved []store.Entry
	err := a.inTransaction(ctx, actor, func(tx transaction) error {
		var err error
		if approved, err = tx.ApprovedUnder(ctx, name); err != nil {
			return err
		}
		if len(approved) == 0 {
			return refusal.Errorf("%s has no approval to revoke", name)
		}
		return tx.revoke(ctx, approved, reason)
	})
	return approved, err
}

func (t transaction) revoke(ctx context.Context, approved []store.Entry, reason string) error {
	for _, e := range approved {
		if err := t.move(ctx, e, transition{to: reports.Revoked, reason: reason}); err != nil {
			return err
		}
	}
	return nil
}
