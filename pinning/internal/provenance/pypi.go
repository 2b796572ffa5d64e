package provenance

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

func fetchFromPyPI(ctx context.Context, archive reports.Package) (claim, error) {
	index, err := proxy.NewPyPI()
	if err != nil {
		return claim{}, err
	}
	sum := strings.TrimPrefix(archive.Hash, "sha256:")
	served, err := index.Attestations(ctx, archive.Name, archive.Version, sum)
	claimed := claim{registry: served.Registry, algorithm: "sha256"}
	if err != nil || served.Document == nil {
		return claimed, err
	}
	claimed.isNamedBy = func(subject string) bool { return slices.Equal(partsOf(subject), partsOf(served.Filename)) }
	if claimed.digest, err = hex.DecodeString(sum); err != nil {
		return claimed, fmt.Errorf("read the SHA-256 of its archive: %w", err)
	}
	claimed.bundles, err = pypiBundles(served.Document)
	return claimed, err
}

// partsOf returns the words of a file's name, without what tools write differently: case, separators, and the order
// of a wheel's platforms, as in notes-1.0-cp312-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl.
func partsOf(filename string) []string {
	name := strings.ToLower(filename)
	if stem, isWheel := strings.CutSuffix(name, ".whl"); isWheel {
		start := strings.LastIndex(stem, "-") + 1
		name = stem[:start] + strings.Join(slices.Sorted(strings.SplitSeq(stem[start:], ".")), ".")
	}
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) })
}

// pypiProvenance is PEP 740's provenance object. Its "publisher" is only the index's word, and so is not read.
type pypiProvenance struct {
	Version int
	Groups  []struct{ Attestations []pypiAttestation } `json:"attestation_bundles"`
}

// pypiAttestation holds the parts of a Sigstore bundle under other names. Its strings are in base64.
type pypiAttestation struct {
	Version  int
	Envelope struct{ Statement, Signature string }
	Material struct {
		Certificate string
		Entries     []json.RawMessage `json:"transparency_entries"`
	} `json:"verification_material"`
}

// pypiBundles returns each attestation of a provenance object as a Sigstore bundle.
func pypiBundles(document []byte) ([]json.RawMessage, error) {
	var object pypiProvenance
	if err := json.Unmarshal(document, &object); err != nil {
		return nil, fmt.Errorf("read the index's provenance: %w", err)
	}
	var bundles []json.RawMessage
	for _, group := range object.Groups {
		for _, attestation := range group.Attestations {
			if object.Version != 1 || attestation.Version != 1 {
				return nil, errors.New("its provenance is in a version of the format that this vet does not read")
			}
			encoded, err := attestation.asBundle()
			if err != nil {
				return nil, err
			}
			bundles = append(bundles, encoded)
		}
	}
	if len(bundles) == 0 {
		return nil, errors.New("the index lists attestations, but served none")
	}
	return bundles, nil
}

func (a pypiAttestation) asBundle() ([]byte, error) {
	return json.Marshal(map[string]any{
		"mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
		"verificationMaterial": map[string]any{
			"certificate": map[string]string{"rawBytes": a.Material.Certificate},
			"tlogEntries": a.Material.Entries,
		},
		"dsseEnvelope": map[string]any{
			"payloadType": "application/vnd.in-toto+json",
			"payload":     a.Envelope.Statement,
			"signatures":  []map[string]string{{"sig": a.Envelope.Signature}},
		},
	})
}
