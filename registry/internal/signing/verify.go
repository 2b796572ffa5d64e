package signing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/cosign/v2/pkg/oci"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/registry/internal/blobs"
)

// offlineOptions checks with a key alone. There is no transparency log: the registry's audit log takes its place.
func offlineOptions(verifier signature.Verifier) *cosign.CheckOpts {
	return &cosign.CheckOpts{SigVerifier: verifier, IgnoreTlog: true, Offline: true}
}

// Verifier checks stored signatures and attestations of one image against one key.
type Verifier struct {
	Key   signature.Verifier
	Blobs blobs.Layout
	Image v1.Hash
}

// Signature checks that the signature stored under a digest is for the image, and carries the annotations.
func (v Verifier) Signature(ctx context.Context, digest string, annotations map[string]any) error {
	signatures, err := v.load(digest)
	if err != nil {
		return err
	}
	if len(signatures) != 1 {
		return errors.New("there is not exactly one signature")
	}
	options := offlineOptions(v.Key)
	options.ClaimVerifier = cosign.SimpleClaimVerifier
	options.Annotations = annotations
	if _, err := cosign.VerifyImageSignature(ctx, signatures[0], v.Image, options); err != nil {
		return fmt.Errorf("the signature does not hold: %w", err)
	}
	return nil
}

// Attestations returns what the attestations stored under a digest say of the image. Every one of them must hold.
func (v Verifier) Attestations(ctx context.Context, digest string) (Predicates, error) {
	attestations, err := v.load(digest)
	if err != nil {
		return nil, err
	}
	options := offlineOptions(v.Key)
	options.ClaimVerifier = cosign.IntotoSubjectClaimVerifier
	predicates := Predicates{}
	for _, attestation := range attestations {
		if _, err := cosign.VerifyBlobAttestation(ctx, attestation, v.Image, options); err != nil {
			return nil, fmt.Errorf("an attestation does not hold: %w", err)
		}
		attested, err := statementIn(attestation)
		if err != nil {
			return nil, err
		}
		predicates[attested.PredicateType] = attested.Predicate
	}
	return predicates, nil
}

// statementIn takes the statement out of an attestation's DSSE envelope.
func statementIn(attestation oci.Signature) (statement, error) {
	raw, err := attestation.Payload()
	if err != nil {
		return statement{}, err
	}
	var envelope struct{ Payload []byte }
	if err := json.Unmarshal(raw, &envelope); err != nil {
		return statement{}, err
	}
	var attested statement
	err = json.Unmarshal(envelope.Payload, &attested)
	return attested, err
}

// load reads an image of signatures or attestations, and so checks the digest of each of its blobs.
func (v Verifier) load(digest string) ([]oci.Signature, error) {
	manifest, err := v.Blobs.Manifest(digest)
	if err != nil {
		return nil, err
	}
	if _, err := v.Blobs.Get(manifest.Config.Digest.String()); err != nil {
		return nil, err
	}
	var signatures []oci.Signature
	for _, layer := range manifest.Layers {
		content, err := v.Blobs.Get(layer.Digest.String())
		if err != nil {
			return nil, err
		}
		encoded := layer.Annotations[static.SignatureAnnotationKey]
		loaded, err := static.NewSignature(content, encoded, static.WithLayerMediaType(layer.MediaType))
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, loaded)
	}
	return signatures, nil
}
