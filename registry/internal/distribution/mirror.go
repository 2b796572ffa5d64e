package distribution

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// Mirror is this machine's copy of what a registry has published. It trusts nothing but its keys.
type Mirror struct {
	base      name.Repository
	dir       string
	blobs     blobs.Layout
	verifiers []signature.Verifier
	maxAge    time.Duration
	options   []remote.Option

	lock       sync.Mutex
	list       approvalList
	refreshed  time.Time
	refreshErr error // why the last refresh gave no newer list
}

// OpenMirror opens the copy of a repository that is kept under home.
func OpenMirror(
	home, repository string, trusted []string, maxAge time.Duration, options ...remote.Option,
) (*Mirror, error) {
	base, err := name.NewRepository(repository)
	if err != nil {
		return nil, fmt.Errorf("the registry must be written as HOST/PATH: %w", err)
	}
	verifiers, err := keys.ParseTrusted(trusted)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(home, "mirrors", fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return &Mirror{
		base:      base,
		dir:       dir,
		blobs:     blobs.Layout{Dir: filepath.Join(dir, "oci"), Staging: func() (string, error) { return dir, nil }},
		verifiers: verifiers,
		maxAge:    maxAge,
		options:   options,
	}, nil
}

// Approved returns the approved entries, the one signed last first.
func (m *Mirror) Approved(ctx context.Context) ([]store.Entry, error) {
	entries, err := m.entries(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return !e.Signed }), nil
}

// Admit is Registry.Admit for a published registry. What it has fetched once works offline.
func (m *Mirror) Admit(ctx context.Context, reference string) (*decisions.Admission, error) {
	entries, err := m.entries(ctx)
	if err != nil {
		return nil, err
	}
	e, err := store.Pick(entries, reference)
	if err != nil {
		return nil, refusal.Errorf("%s has not approved %q", m.base, reference)
	}
	if !e.Signed {
		return nil, decisions.NotVerified(e, errors.New("it was revoked"))
	}
	verified, err := m.verify(ctx, e)
	if err != nil {
		return nil, err
	}
	if err := m.fetch(ctx, e.Name, e.Image); err != nil {
		return nil, fmt.Errorf("fetch %s from %s: %w", e, m.base, err)
	}
	return verified.Admit(m.checkInForce)
}

// Approval returns what was signed for one of the Approved entries. It does not fetch the image.
func (m *Mirror) Approval(ctx context.Context, e store.Entry) (*decisions.Approval, error) {
	verified, err := m.verify(ctx, e)
	if err != nil {
		return nil, err
	}
	return verified.Approval(), nil
}

// verify fetches an entry's signatures, and checks them.
func (m *Mirror) verify(ctx context.Context, e store.Entry) (*decisions.Verified, error) {
	refs := store.RefsOf(e)
	for _, digest := range []string{refs.Signature, refs.Attestations} {
		if err := m.fetch(ctx, e.Name, digest); err != nil {
			return nil, fmt.Errorf("fetch %s from %s: %w", e, m.base, err)
		}
	}
	verified, err := decisions.VerifySignatures(ctx, m.verifiers, m.blobs, e)
	if err != nil {
		return nil, decisions.NotVerified(e, err)
	}
	return verified, nil
}

// checkInForce returns an error unless the newest list still has the very approval that e holds.
func (m *Mirror) checkInForce(ctx context.Context, e store.Entry) error {
	entries, err := m.entries(ctx)
	if err != nil {
		return err
	}
	for _, listed := range entries {
		if listed.Signed && store.RefsOf(listed).Signature == store.RefsOf(e).Signature {
			return nil
		}
	}
	return errors.New("it was revoked, or approved anew with other rights")
}

// fetch pulls an image from a server's repository, unless the mirror has it.
func (m *Mirror) fetch(ctx context.Context, server, digest string) error {
	if _, err := m.blobs.Manifest(digest); err == nil {
		return nil // the manifest is stored last, so the rest is there too
	}
	image, err := remote.Image(serverRepository(m.base, server).Digest(digest), remoteOptions(ctx, m.options...)...)
	if err != nil {
		return err
	}
	_, err = m.blobs.PutImage(image)
	return err
}
