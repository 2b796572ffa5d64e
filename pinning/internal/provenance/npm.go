package provenance

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

func fetchFromNpm(ctx context.Context, archive reports.Package) (claim, error) {
	registry, err := proxy.NewNpm()
	if err != nil {
		return claim{}, err
	}
	served, err := registry.Attestations(ctx, archive.Name, archive.Version)
	claimed := claim{registry: served.Registry, algorithm: "sha512"}
	if err != nil || served.Document == nil {
		return claimed, err
	}
	claimed.isNamedBy = func(subject string) bool {
		purl, err := url.PathUnescape(subject) // pkg:npm/%40acme/notes@1.0.0
		return err == nil && purl == "pkg:npm/"+archive.Name+"@"+archive.Version
	}
	if claimed.digest, err = sha512Of(archive.Hash); err != nil {
		return claimed, err
	}
	claimed.bundles, err = npmBundles(served.Document)
	return claimed, err
}

// sha512Of returns the digest in an integrity such as "sha1-… sha512-…". It refuses one that has several,
// since npm then accepts an archive that matches any.
func sha512Of(integrity string) ([]byte, error) {
	var found []string
	for _, hash := range strings.Fields(integrity) {
		if encoded, isSHA512 := strings.CutPrefix(hash, "sha512-"); isSHA512 {
			found = append(found, encoded)
		}
	}
	if len(found) != 1 {
		return nil, errors.New("its archive was not pinned by exactly one SHA-512")
	}
	digest, err := base64.StdEncoding.DecodeString(found[0])
	if err != nil || len(digest) != sha512.Size {
		return nil, errors.New("the SHA-512 of its archive is malformed")
	}
	return digest, nil
}

// npmBundles returns the provenance in {"attestations": [{"predicateType": "…", "bundle": {…}}]}.
// It leaves out the registry's own receipt for the upload, which names no publisher.
func npmBundles(document []byte) ([]json.RawMessage, error) {
	var answer struct {
		Attestations []struct {
			PredicateType string
			Bundle        json.RawMessage
		}
	}
	if err := json.Unmarshal(document, &answer); err != nil {
		return nil, fmt.Errorf("read the registry's attestations: %w", err)
	}
	if len(answer.Attestations) == 0 {
		return nil, errors.New("the registry lists attestations, but served none")
	}
	var bundles []json.RawMessage
	for _, attestation := range answer.Attestations {
		if strings.HasPrefix(attestation.PredicateType, slsaPredicates) {
			bundles = append(bundles, attestation.Bundle)
		}
	}
	return bundles, nil
}
