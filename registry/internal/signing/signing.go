// Package signing makes and checks signatures and attestations in cosign's format.
package signing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/cosign/v2/pkg/oci"
	"github.com/sigstore/cosign/v2/pkg/oci/empty"
	"github.com/sigstore/cosign/v2/pkg/oci/mutate"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/cosign/v2/pkg/types"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"github.com/sigstore/sigstore/pkg/signature/payload"

	"vet.invalid/vet/registry/internal/blobs"
)

// Subject is an image under its name in the registry.
type Subject struct {
	Name  string
	Image v1.Hash
}

// Predicates maps predicate types to what is attested.
type Predicates map[string]json.RawMessage

type statement struct {
	Type          string          `json:"_type"`
	PredicateType string          `json:"predicateType"`
	Subject       []resource      `json:"subject"`
	Predicate     json.RawMessage `json:"predicate"`
}

type resource struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// Sign returns the image that cosign keeps under the .sig tag.
func Sign(signer signature.Signer, subject Subject, annotations map[string]any) (v1.Image, error) {
	claim, err := json.Marshal(payload.SimpleContainerImage{Optional: annotations, Critical: payload.Critical{
		Type: payload.CosignSignatureType, Identity: payload.Identity{DockerReference: subject.Name},
		Image: payload.Image{DockerManifestDigest: subject.Image.String()},
	}})
	if err != nil {
		return nil, err
	}
	raw, err := signer.SignMessage(bytes.NewReader(claim))
	if err != nil {
		return nil, err
	}
	signed, err := static.NewSignature(claim, base64.StdEncoding.EncodeToString(raw))
	if err != nil {
		return nil, err
	}
	return mutate.AppendSignatures(empty.Signatures(), false, signed)
}

// Attest returns the image that cosign keeps under the .att tag.
func Attest(signer signature.Signer, subject Subject, predicates Predicates) (v1.Image, error) {
	var attestations []oci.Signature
	for _, kind := range slices.Sorted(maps.Keys(predicates)) {
		text, err := json.Marshal(statement{
			Type: "https://in-toto.io/Statement/v0.1", PredicateType: kind, Predicate: predicates[kind],
			Subject: []resource{{subject.Name, map[string]string{subject.Image.Algorithm: subject.Image.Hex}}},
		})
		if err != nil {
			return nil, err
		}
		envelope, err := dsse.WrapSigner(signer, types.IntotoPayloadType).SignMessage(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		attestation, err := static.NewAttestation(envelope,
			static.WithLayerMediaType(types.DssePayloadType), static.WithAnnotations(map[string]string{"predicateType": kind}))
		if err != nil {
			return nil, err
		}
		attestations = append(attestations, attestation)
	}
	return mutate.AppendSignatures(empty.Signatures(), false, attestations...)
}

// There is no transparency log: the registry's own audit log takes its place.
func offline(verifier signature.Verifier) *cosign.CheckOpts {
	return &cosign.CheckOpts{SigVerifier: verifier, IgnoreTlog: true, Offline: true}
}

// VerifySignature checks that the stored signature is for the image and carries the annotations.
func VerifySignature(ctx context.Context, verifier signature.Verifier, store blobs.Layout, stored string, image v1.Hash, annotations map[string]any) error {
	signatures, err := load(store, stored)
	if err != nil {
		return err
	}
	if len(signatures) != 1 {
		return errors.New("there is not exactly one signature")
	}
	options := offline(verifier)
	options.ClaimVerifier, options.Annotations = cosign.SimpleClaimVerifier, annotations
	if _, err := cosign.VerifyImageSignature(ctx, signatures[0], image, options); err != nil {
		return fmt.Errorf("the signature does not hold: %w", err)
	}
	return nil
}

// VerifyAttestations returns what is attested of the image. Every attestation must hold.
func VerifyAttestations(ctx context.Context, verifier signature.Verifier, store blobs.Layout, stored string, image v1.Hash) (Predicates, error) {
	attestations, err := load(store, stored)
	if err != nil {
		return nil, err
	}
	options, predicates := offline(verifier), Predicates{}
	options.ClaimVerifier = cosign.IntotoSubjectClaimVerifier
	for _, attestation := range attestations {
		if _, err := cosign.VerifyBlobAttestation(ctx, attestation, image, options); err != nil {
			return nil, fmt.Errorf("an attestation does not hold: %w", err)
		}
		var envelope struct{ Payload []byte }
		var attested statement
		raw, err := attestation.Payload()
		if err = cmp.Or(err, json.Unmarshal(raw, &envelope)); err == nil {
			err = json.Unmarshal(envelope.Payload, &attested)
		}
		if err != nil {
			return nil, err
		}
		predicates[attested.PredicateType] = attested.Predicate
	}
	return predicates, nil
}

func load(store blobs.Layout, digest string) (signatures []oci.Signature, err error) {
	manifest, err := store.Manifest(digest)
	if err != nil {
		return nil, err
	}
	if _, err := store.Get(manifest.Config.Digest.String()); err != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		content, err := store.Get(layer.Digest.String())
		if err != nil {
			return nil, err
		}
		loaded, err := static.NewSignature(content, layer.Annotations[static.SignatureAnnotationKey], static.WithLayerMediaType(layer.MediaType))
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, loaded)
	}
	return signatures, nil
}
