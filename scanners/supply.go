package scanners

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/advisories"
	"vet.invalid/vet/scanners/internal/bill"
	"vet.invalid/vet/scanners/internal/names"
)

func supplyRules() []reports.Rule {
	return slices.Concat(advisories.Rules(), names.Rules(), []reports.Rule{bill.DeniedLicence})
}

// Advisories is the path of a database of OSV records.
type Advisories string

// Update adds the records at a URL or a path, and counts them by ecosystem.
func (a Advisories) Update(ctx context.Context, source string, progress func(string)) (map[string]int, error) {
	return advisories.Store(a).Update(ctx, source, progress)
}

// Check holds the packages of a lock and an SBOM against the database. own is the server's
// package. unchecked names each of their ecosystems whose records are missing or older than maxAge.
func (a Advisories) Check(
	ctx context.Context, own reports.Package, locked []reports.Package, sbom []byte, maxAge time.Duration,
) (findings []reports.Finding, unchecked []string, err error) {
	packages := slices.Concat(locked, bill.Packages(sbom))
	if own.Ecosystem != "" {
		packages = append(packages, own)
	}
	findings, updated, err := advisories.Store(a).Check(ctx, own, packages)
	// After an error no ecosystem is known to be up to date, so each is named as unchecked.
	return findings, uncheckedEcosystems(packages, updated, maxAge), err
}

// uncheckedEcosystems has a sentence for each ecosystem of some packages whose records are missing or stale.
func uncheckedEcosystems(packages []reports.Package, updated map[string]time.Time, maxAge time.Duration) []string {
	const (
		missing = "known malware and vulnerabilities: there is no advisory database for %s (vet db update)"
		stale   = "advisories since %s: the database for %s is stale (vet db update)"
	)
	var unchecked []string
	for _, ecosystem := range advisories.Ecosystems {
		if !slices.ContainsFunc(packages, func(p reports.Package) bool { return p.Ecosystem == ecosystem }) {
			continue
		}
		switch at, known := updated[ecosystem]; {
		case !known:
			unchecked = append(unchecked, fmt.Sprintf(missing, ecosystem))
		case time.Since(at) > maxAge:
			unchecked = append(unchecked, fmt.Sprintf(stale, at.UTC().Format(time.DateOnly), ecosystem))
		}
	}
	return unchecked
}

// IsNewer reports whether a package's version comes after another.
func IsNewer(p reports.Package, than string) bool {
	return advisories.Compare(p.Ecosystem, p.Version, than) > 0
}

// Licences finds the packages of an SBOM whose licence one of some patterns denies.
func Licences(sbom []byte, denied []string) []reports.Finding { return bill.Licences(sbom, denied) }

// NameKeys returns strings of which two servers share one if Names could find anything between them.
func NameKeys(report *reports.Report) []string { return names.Keys(report) }

// Names finds where a submission's names shadow or imitate those of an approved server.
func Names(submitted, approved *reports.Report) []reports.Finding {
	return names.Compare(submitted, approved)
}

// AsSPDX has helper, the program vet-scan, rewrite a CycloneDX SBOM as SPDX.
func AsSPDX(
	ctx context.Context, runner sandbox.Runner, limits sandbox.Limits, helper string, sbom []byte,
) ([]byte, error) {
	const file = "/run/sbom.json"
	result, err := runner.Run(ctx, sandbox.Spec{
		Task:    "convert an SBOM",
		Command: []string{sandbox.Helper, "spdx", file},
		Dir:     "/",
		Limits:  limits,
		Files:   map[string]string{file: string(sbom)},
		Mounts:  []sandbox.Mount{{Host: helper, Path: sandbox.Helper}},
	})
	if err != nil {
		return nil, err
	}
	if !result.Succeeded() {
		return nil, fmt.Errorf("convert the SBOM: vet-scan %s%s", result.Ending, safetext.Quote(result.Stderr, 4))
	}
	return result.Stdout, nil
}
