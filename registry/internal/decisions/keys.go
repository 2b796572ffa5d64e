package decisions

import (
	"context"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/store"
)

// RotateKey has another key sign from now on, as keys.Folder.Rotate chooses it. Approvals stand.
// It holds the writer's lock, so that no record is signed by the old key after one by the new.
func (a *Authority) RotateKey(ctx context.Context, actor, to string) (keys.Key, error) {
	var key keys.Key
	err := a.inTransaction(ctx, actor, func(tx transaction) error {
		var err error
		if key, err = a.keys.Rotate(to); err != nil {
			return err
		}
		a.approvalsChanged.Store(true)
		detail := map[string]any{"public": key.Public}
		_, err = tx.record(ctx, audit.Event{Kind: "key-rotated", Subject: key.ID, Detail: detail})
		return err
	})
	return key, err
}

// DistrustKey stops trusting an earlier key. It revokes, and returns, each approval that no longer verifies.
func (a *Authority) DistrustKey(ctx context.Context, actor, id, reason string) ([]store.Entry, error) {
	var unverified []store.Entry
	err := a.inTransaction(ctx, actor, func(tx transaction) error {
		if err := a.keys.Distrust(id); err != nil {
			return err
		}
		approved, err := tx.AllApproved(ctx)
		if err != nil {
			return err
		}
		for _, e := range approved {
			if _, err := VerifySignatures(ctx, a.keys.TrustedVerifiers(), tx.Blobs, e); err != nil {
				unverified = append(unverified, e)
			}
		}
		if err := tx.revoke(ctx, unverified, "its key was distrusted: "+reason); err != nil {
			return err
		}
		detail := map[string]any{"reason": reason}
		_, err = tx.record(ctx, audit.Event{Kind: "key-distrusted", Subject: id, Detail: detail})
		return err
	})
	if err != nil {
		return nil, err
	}
	return unverified, nil
}
