package maintenance

import (
	"context"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/cosign/v2/pkg/types"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/store"
)

// maxSignatureManifest is larger than the manifest of any signature or attestation.
const maxSignatureManifest = 16 << 10

// findOrphans returns the blobs that nothing names, such as those of a submission that was killed half-way.
// It returns none while a worker may be storing some.
func findOrphans(ctx context.Context, s *store.Store, log *audit.Log) ([]v1.Hash, error) {
	sizes, err := s.Blobs.All()
	if err != nil {
		return nil, err
	}
	// This is asked after the listing, so that a task which began since has no blob in it.
	isBusy, err := s.HasWorkInHand(ctx)
	if err != nil || isBusy {
		return nil, err
	}
	named, err := namedBlobs(ctx, s, log)
	if err != nil {
		return nil, err
	}
	// Every signature stays, even one that was withdrawn: it is the evidence of what was once approved.
	for digest, size := range sizes {
		if size > maxSignatureManifest || named[digest.String()] {
			continue
		}
		if manifest, err := s.Blobs.Manifest(digest.String()); err == nil && isSignature(manifest) {
			addImage(named, digest.String(), manifest)
		}
	}
	var orphans []v1.Hash
	for digest := range sizes {
		if !named[digest.String()] {
			orphans = append(orphans, digest)
		}
	}
	return orphans, nil
}

// namedBlobs returns the digests of the images and the evidence that a row or a record names.
func namedBlobs(ctx context.Context, s *store.Store, log *audit.Log) (map[string]bool, error) {
	entries, err := s.AllEntries(ctx)
	if err != nil {
		return nil, err
	}
	records, err := log.Records(ctx, s.Reader, audit.Filter{OfEntries: true})
	if err != nil {
		return nil, err
	}
	var images, evidence []string
	for _, e := range entries {
		images = append(images, e.Image)
		evidence = append(evidence, store.RefsOf(e).Digests()...)
	}
	for _, record := range records {
		images = append(images, record.Text("image"))
		evidence = append(evidence, index.BlobsIn(record)...)
	}
	named := map[string]bool{}
	slices.Sort(images)
	for _, image := range slices.Compact(images) {
		manifest, err := s.Blobs.Manifest(image)
		if err != nil {
			return nil, err
		}
		addImage(named, image, manifest)
	}
	for _, digest := range evidence {
		named[digest] = true
	}
	return named, nil
}

func addImage(named map[string]bool, digest string, manifest *v1.Manifest) {
	named[digest] = true
	for _, blob := range append(manifest.Layers, manifest.Config) {
		named[blob.Digest.String()] = true
	}
}

func isSignature(manifest *v1.Manifest) bool {
	return slices.ContainsFunc(manifest.Layers, func(layer v1.Descriptor) bool {
		return layer.MediaType == types.DssePayloadType || layer.MediaType == types.SimpleSigningMediaType
	})
}
