package decisions

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/filestamp"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// Admission is permission to run a server. Only verification makes one that works.
type Admission struct {
	Approval
	Surface, Recipe json.RawMessage
	Image           v1.Image

	entry        store.Entry
	checkInForce func(context.Context, store.Entry) error
}

// StillHolds returns a *Refusal once the approval is revoked, or can no longer be vouched for.
// A check that fails only because ctx has ended is no refusal.
func (a *Admission) StillHolds(ctx context.Context) error {
	if err := a.checkInForce(ctx, a.entry); err != nil && ctx.Err() == nil {
		return refusal.Errorf("%s may no longer run: %v", a.entry, err)
	}
	return nil
}

// Admit verifies the entry signed last under a reference. Whatever keeps it from running is a refusal.
func (a *Authority) Admit(ctx context.Context, reference string) (*Admission, error) {
	e, err := a.store.FindSigned(ctx, reference)
	if err != nil {
		return nil, refusal.Errorf("%v", err)
	}
	verified, err := a.verify(ctx, e)
	if err != nil {
		return nil, NotVerified(e, err)
	}
	return verified.Admit(a.CheckInForce)
}

// Admit checks the entry's image, and returns its admission. That holds for as long as checkInForce returns nil.
func (v *Verified) Admit(checkInForce func(context.Context, store.Entry) error) (*Admission, error) {
	if err := checkImageIfTouched(v.blobs, v.entry.Image); err != nil {
		return nil, NotVerified(v.entry, err)
	}
	image, err := v.blobs.Image(v.entry.Image)
	if err != nil {
		return nil, NotVerified(v.entry, err)
	}
	return &Admission{
		Approval:     v.approval,
		Surface:      v.predicates[surfacePredicate],
		Recipe:       v.predicates[recipePredicate],
		Image:        image,
		entry:        v.entry,
		checkInForce: checkInForce,
	}, nil
}

// checkImageIfTouched hashes an image, unless its files are untouched since that was last done.
// Hashing an image takes longer than starting it.
func checkImageIfTouched(layout blobs.Layout, digest string) error {
	files, err := layout.Files(digest)
	if err != nil {
		return err
	}
	stamp := filestamp.File(filepath.Join(filepath.Dir(layout.Dir), "checked", strings.TrimPrefix(digest, "sha256:")))
	if stamp.Holds(files...) {
		return nil
	}
	if err := layout.CheckImage(digest); err != nil {
		return err
	}
	_ = stamp.Write(files...) // without it the next start is only slower
	return nil
}
