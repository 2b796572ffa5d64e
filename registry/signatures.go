package registry

import (
	"context"

	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/keys"
)

type (
	// Approval is all that a signature binds together.
	Approval = decisions.Approval
	// Admission is permission to run a server. Only verification makes one that works.
	Admission = decisions.Admission
	// Key is a public key that has signed for the registry.
	Key = keys.Key
)

// Verify returns an entry's approval if that is in force, is signed by this registry's key, and every byte that it
// covers is as it was. Otherwise the error is a *Refusal.
func (r *Registry) Verify(ctx context.Context, e Entry) (*Approval, error) {
	return r.decisions.Verify(ctx, e)
}

// Approval is Verify without reading the image and the evidence, each of which is checked whenever it is read.
func (r *Registry) Approval(ctx context.Context, e Entry) (*Approval, error) {
	return r.decisions.Approval(ctx, e)
}

// Admit verifies the entry signed last under a reference. Whatever keeps it from running is a *Refusal.
func (r *Registry) Admit(ctx context.Context, reference string) (*Admission, error) {
	return r.decisions.Admit(ctx, reference)
}

// Keys returns the registry's public keys, oldest first. The last is the one that signs now.
func (r *Registry) Keys() ([]Key, error) { return r.keys.Keys() }

// PublicKeyPath is the file with which cosign verifies what this registry signs.
func (r *Registry) PublicKeyPath() string { return r.keys.PublicKeyPath() }

// RotateKey has another key sign from now on. Approvals stand.
// to is a KMS reference, or the path of a private key, or empty for a new key.
func (r *Registry) RotateKey(ctx context.Context, to string) (Key, error) {
	return r.decisions.RotateKey(ctx, r.actor, to)
}

// DistrustKey revokes whatever an earlier key signed, and returns those entries.
func (r *Registry) DistrustKey(ctx context.Context, id, reason string) (revoked []Entry, err error) {
	return r.decisions.DistrustKey(ctx, r.actor, id, reason)
}
