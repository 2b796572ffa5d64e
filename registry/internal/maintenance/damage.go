package maintenance

import (
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// isLive reports whether an entry may run, or is still to be decided on.
func isLive(e store.Entry) bool { return e.Status == reports.Approved || e.Status == reports.Held }

// CheckForDamage reads the whole database, and hashes every blob of the entries that are approved or held.
func CheckForDamage(ctx context.Context, s *store.Store) error {
	if err := s.CheckFile(ctx); err != nil {
		return err
	}
	entries, err := s.AllEntries(ctx)
	if err != nil {
		return err
	}
	checker := blobChecker{layout: s.Blobs, sound: map[v1.Hash]bool{}}
	for _, e := range entries {
		if !isLive(e) {
			continue
		}
		refs := store.RefsOf(e)
		for _, image := range []string{e.Image, refs.Signature, refs.Attestations} {
			if err := checker.checkImage(image); err != nil {
				return &store.DamageError{Entry: e, Part: "image", Cause: err}
			}
		}
		for _, digest := range refs.Digests() {
			if _, err := s.Blobs.Get(digest); err != nil {
				return &store.DamageError{Entry: e, Part: "evidence", Cause: err}
			}
		}
	}
	return ctx.Err()
}

// blobChecker hashes each blob once, however many images share it.
type blobChecker struct {
	layout blobs.Layout
	sound  map[v1.Hash]bool
}

func (c blobChecker) checkImage(digest string) error {
	if digest == "" {
		return nil
	}
	manifest, err := c.layout.Manifest(digest)
	if err != nil {
		return err
	}
	for _, blob := range append(manifest.Layers, manifest.Config) {
		if c.sound[blob.Digest] {
			continue
		}
		if err := c.layout.Copy(io.Discard, blob.Digest); err != nil {
			return err
		}
		c.sound[blob.Digest] = true
	}
	return nil
}
