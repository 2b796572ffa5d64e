package decisions

import (
	"context"
	"slices"

	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Reject refuses an entry that is not signed, and with it the other submissions that rejectedWith names.
func (a *Authority) Reject(ctx context.Context, actor string, e store.Entry, reason string) error {
	return a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		if err := now.checkNotInUse(); err != nil {
			return err
		}
		for _, refused := range append(now.rejectedWith(), now.entry) {
			if err := tx.move(ctx, refused, transition{to: reports.Rejected, reason: reason}); err != nil {
				return err
			}
		}
		return nil
	})
}

// rejectedWith returns the held submissions of the image under its name that are earlier, or are the same entry.
func (s standing) rejectedWith() []store.Entry {
	var others []store.Entry
	for _, other := range slices.Backward(s.sameServer) {
		isEarlier := other.Name == s.entry.Name && other.ID < s.entry.ID
		isSame := store.IsSameEntry(other, s.entry) && other.ID != s.entry.ID
		if other.Status == reports.Held && (isEarlier || isSame) {
			others = append(others, other)
		}
	}
	return others
}

// Revoke withdraws every approval of an entry's image under its name.
// A damaged record does not keep it from that: it then goes by the rows.
func (a *Authority) Revoke(ctx context.Context, actor string, e store.Entry, reason string) error {
	store.UseReserve(a.store.Home)
	return a.inTransaction(ctx, actor, func(tx transaction) error {
		now, err := tx.verifiedStanding(ctx, e)
		if err == nil {
			err = tx.checkUnmoved(ctx, now, store.RefsOf(e).Seen)
		} else if refusal.Is(err) {
			now, err = tx.standingOf(ctx, e)
		}
		if err != nil {
			return err
		}
		approved, err := now.approvalsToRevoke()
		if err != nil {
			return err
		}
		return tx.revoke(ctx, approved, reason)
	})
}

// RevokeAll withdraws every approval under a name, and returns the entries as they were before.
func (a *Authority) RevokeAll(ctx context.Context, actor, name, reason string) ([]store.Entry, error) {
	store.UseReserve(a.store.Home)
	var approved []store.Entry
	err := a.inTransaction(ctx, actor, func(tx transaction) error {
		err := tx.settle(ctx, store.Scope{Name: name})
		if err != nil && !refusal.Is(err) {
			return err
		}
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
