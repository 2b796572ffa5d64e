// Package provenance finds out who published a package, from the Sigstore attestations that its registry holds.
package provenance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	registryTimeout = 10 * time.Second
	maxBundles      = 16
	maxText         = 300
)

// claim is what a registry holds on one archive, with what that must prove.
type claim struct {
	registry  string
	bundles   []json.RawMessage // in Sigstore's format; empty if the registry has no provenance
	algorithm string
	digest    []byte                    // of the archive that was pinned
	isNamedBy func(subject string) bool // whether a statement's subject is this release
}

// Check returns the provenance of an archive of npm or PyPI. It never fails: what goes wrong is in the result.
func Check(ctx context.Context, archive reports.Package, trust Trust) *reports.Provenance {
	claimed, err := fetch(ctx, archive)
	var found reports.Provenance
	if err != nil {
		found = failed(reports.ProvenanceUnchecked, err)
	} else {
		found = claimed.check(ctx, trust)
	}
	found.Registry = claimed.registry
	return &found
}

func fetch(ctx context.Context, archive reports.Package) (claim, error) {
	ctx, cancel := context.WithTimeout(ctx, registryTimeout)
	defer cancel()
	if archive.Hash == "" {
		return claim{}, errors.New("the digest of its archive is not known")
	}
	if archive.Ecosystem == reports.Npm {
		return fetchFromNpm(ctx, archive)
	}
	return fetchFromPyPI(ctx, archive)
}

// check verifies every bundle. One that is invalid outweighs the rest, and else the first that is verified counts.
func (c claim) check(ctx context.Context, trust Trust) reports.Provenance {
	if len(c.bundles) == 0 {
		return reports.Provenance{Status: reports.ProvenanceNone}
	}
	if len(c.bundles) > maxBundles {
		return failed(reports.ProvenanceUnchecked, fmt.Errorf("it has more than %d attestations", maxBundles))
	}
	trusted, err := trust.load(ctx)
	if err != nil {
		return failed(reports.ProvenanceUnchecked, err)
	}
	var best reports.Provenance
	for _, encoded := range c.bundles {
		found := c.verify(encoded, trusted)
		if found.Is(reports.ProvenanceInvalid) {
			return found
		}
		if !best.Is(reports.ProvenanceVerified) {
			best = found
		}
	}
	return best
}

// failed returns provenance that is unchecked or invalid. It leaves out a request's URL, which may hold a token.
func failed(status reports.ProvenanceStatus, cause error) reports.Provenance {
	if request, isRequest := cause.(*url.Error); isRequest { //nolint:errorlint // a wrapper's own words must stay
		cause = fmt.Errorf("ask the registry: %w", request.Err)
	}
	return reports.Provenance{Status: status, Detail: safetext.Clip(cause.Error(), maxText)}
}
