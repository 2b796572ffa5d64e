// Package signing makes and checks signatures and attestations in cosign's format.
package signing

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/cosign/v2/pkg/oci"
	"github.com/sigstore/cosign/v2/pkg/oci/empty"
	"github.com/sigstore/cosign/v2/pkg/oci/mutate"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/cosign/v2/pkg/types"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"github.com/sigstore/sigstore/pkg/signature/payload"
)

// Subject is an image under its name in the registry.
type Subject struct {
	Name  string
	Image v1.Hash
}

// Predicates maps predicate types to what is attested.
type Predicates map[string]json.RawMessage

// statement is an in-toto statement.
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
	claim, err := json.Marshal(payload.SimpleContainerImage{
		Critical: payload.Critical{
			Type:     payload.CosignSignatureType,
			Identity: payload.Identity{DockerReference: subject.Name},
			Image:    payload.Image{DockerManifestDigest: subject.Image.String()},
		},
		Optional: annotations,
	})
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
	for _, predicateType := range slices.Sorted(maps.Keys(predicates)) {
		attestation, err := attest(signer, subject, predicateType, predicates[predicateType])
		if err != nil {
			return nil, err
		}
		attestations = append(attestations, attestation)
	}
	return mutate.AppendSignatures(empty.Signatures(), false, attestations...)
}

func attest(signer signature.Signer, subject Subject, predicateType string, predicate []byte) (oci.Signature, error) {
	digest := map[string]string{subject.Image.Algorithm: subject.Image.Hex}
	text, err := json.Marshal(statement{
		Type:          "https://in-toto.io/Statement/v0.1",
		PredicateType: predicateType,
		Subject:       []resource{{Name: subject.Name, Digest: digest}},
		Predicate:     predicate,
	})
	if err != nil {
		return nil, err
	}
	envelope, err := dsse.WrapSigner(signer, types.IntotoPayloadType).SignMessage(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return static.NewAttestation(envelope,
		static.WithLayerMediaType(types.DssePayloadType),
		static.WithAnnotations(map[string]string{"predicateType": predicateType}))
}
