package distribution

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sigstore/cosign/v2/pkg/oci/empty"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/store"
)

// Publish copies the approved images, their signatures and a freshly signed list of them to an OCI registry.
// It returns how many are approved.
func (p Publisher) Publish(ctx context.Context, repository string) (int, error) {
	base, err := name.NewRepository(repository)
	if err != nil {
		return 0, err
	}
	// Of two that publish at once, the one with the older list might push last.
	unlock, err := p.Store.DB.Lock(ctx, "publish")
	if err != nil {
		return 0, err
	}
	defer unlock()
	list, err := p.list(ctx)
	if err != nil {
		return 0, err
	}
	pusher, err := remote.NewPusher(remoteOptions(ctx)...)
	if err != nil {
		return 0, err
	}
	// The list is pushed even after a failure, since one image that cannot be pushed must not hold back a revocation.
	var firstFailure error
	approved := 0
	for _, e := range firstOfEachImage(list.entries()) {
		err := p.push(ctx, pusher, serverRepository(base, e.Name), e)
		if err != nil && firstFailure == nil {
			firstFailure = fmt.Errorf("%s: %w", e, err)
		}
		if e.Signed {
			approved++
		}
	}
	signed, err := p.sign(list)
	if err != nil {
		return 0, err
	}
	if err := pusher.Push(ctx, listTag(base), signed); err != nil {
		return 0, err
	}
	return approved, firstFailure
}

// firstOfEachImage keeps the first entry of each name and image, since all such entries have the same tags.
func firstOfEachImage(entries []store.Entry) []store.Entry {
	var firsts []store.Entry
	seen := map[string]bool{}
	for _, e := range entries {
		if key := e.Name + e.Image; !seen[key] {
			seen[key] = true
			firsts = append(firsts, e)
		}
	}
	return firsts
}

// push copies an approved image and its signatures. For a revoked one it pushes empty signatures in their place,
// so that cosign refuses it too: not every registry lets a tag be deleted.
func (p Publisher) push(ctx context.Context, pusher *remote.Pusher, repository name.Repository, e store.Entry) error {
	image, signature, attestations := store.Tags(e)
	if !e.Signed {
		if err := pusher.Push(ctx, repository.Tag(signature.Name), empty.Signatures()); err != nil {
			return err
		}
		return pusher.Push(ctx, repository.Tag(attestations.Name), empty.Signatures())
	}
	for _, tag := range []blobs.Tag{image, signature, attestations} {
		content, err := p.Store.Blobs.Image(tag.Digest)
		if err != nil {
			return err
		}
		if err := pusher.Push(ctx, repository.Tag(tag.Name), content); err != nil {
			return err
		}
	}
	return nil
}
