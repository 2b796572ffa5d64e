package registry

import (
	"context"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/reports"
)

// Key is a public key that has signed for the registry.
type Key = keys.Key

// Keys returns them oldest first. The last is the one that signs now.
func (r *Registry) Keys() ([]Key, error) {
	ring, err := r.keys.Ring()
	if err != nil {
		return nil, err
	}
	return ring.Keys, nil
}

// verifiers returns none if the keys cannot be read, and then nothing verifies.
func (r *Registry) verifiers(distrustedToo bool) []signature.Verifier {
	all, _ := r.Keys()
	return keys.Verifiers(all, distrustedToo)
}

// RotateKey has another key sign from now on: a KMS reference, a private key's file, or with neither, a new one. Approvals stand.
func (r *Registry) RotateKey(ctx context.Context, to string) (key Key, err error) {
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if key, err = r.keys.Rotate(to); err != nil {
			return err
		}
		r.decided.Store(true)
		_, err := r.append(ctx, tx, Event{Kind: "key-rotated", Subject: key.ID, Detail: map[string]any{"public": key.Public}})
		return err
	})
	return key, err
}

// DistrustKey revokes whatever an earlier key signed, and returns it.
func (r *Registry) DistrustKey(ctx context.Context, id, reason string) (revoked []Entry, err error) {
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if err := r.keys.Distrust(id); err != nil {
			return err
		}
		approved, err := queryEntries(ctx, tx, "status = 'approved' ORDER BY id")
		if err != nil {
			return err
		}
		for _, e := range approved {
			if _, _, err := checkSignatures(ctx, r.verifiers(false), r.blobs, e); err == nil {
				continue
			}
			if err := r.withdraw(ctx, tx, e, reports.Revoked, "its key was distrusted: "+reason); err != nil {
				return err
			}
			revoked = append(revoked, e)
		}
		_, err = r.append(ctx, tx, Event{Kind: "key-distrusted", Subject: id, Detail: map[string]any{"reason": reason}})
		return err
	})
	return revoked, err
}
