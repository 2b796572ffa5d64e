package registry

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/filestamp"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/signing"
)

// Admission is leave to run a server. Only verification makes one that works.
type Admission struct {
	Approval
	Surface, Recipe json.RawMessage
	Image           v1.Image

	stillHolds func(context.Context) error
}

// StillHolds returns a *Refusal once the approval is revoked, or can no longer be vouched for.
func (a *Admission) StillHolds(ctx context.Context) error { return a.stillHolds(ctx) }

// Admit verifies the entry signed last under a reference. Whatever keeps it from running is a *Refusal.
func (r *Registry) Admit(ctx context.Context, reference string) (*Admission, error) {
	e, err := r.FindSigned(ctx, reference)
	if err != nil {
		return nil, refuse("%v", err)
	}
	approval, predicates, err := r.verify(ctx, e)
	if err != nil {
		return nil, notVerified(e, err)
	}
	return admit(r.blobs, e, approval, predicates, func(ctx context.Context) error { return r.inForce(ctx, e) })
}

func admit(store blobs.Layout, e Entry, approval *Approval, predicates signing.Predicates, holds func(context.Context) error) (*Admission, error) {
	a := &Admission{Approval: *approval, Surface: predicates[surfacePredicate], Recipe: predicates[recipePredicate]}
	a.stillHolds = func(ctx context.Context) error {
		if err := holds(ctx); err != nil && ctx.Err() == nil {
			return refuse("%s may no longer run: %v", e, err)
		}
		return nil
	}
	files, err := store.Files(e.Image)
	// Hashing an image takes longer than starting it, so it is done again only if its files were touched.
	if stamp := filestamp.File(filepath.Join(filepath.Dir(store.Dir), "checked", strings.TrimPrefix(e.Image, "sha256:"))); err == nil && !stamp.Holds(files...) {
		if err = store.CheckImage(e.Image); err == nil {
			_ = stamp.Write(files...) // without it the next start is only slower
		}
	}
	if err == nil {
		a.Image, err = store.Image(e.Image)
	}
	if err != nil {
		return nil, notVerified(e, err)
	}
	return a, nil
}
