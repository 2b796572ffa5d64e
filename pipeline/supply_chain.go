package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

const osvBucket = "https://osv-vulnerabilities.storage.googleapis.com"

func (p *Pipeline) advisories() scanners.Advisories {
	return scanners.Advisories(filepath.Join(string(p.Home), "advisories.db"))
}

// UpdateAdvisories adds the records of a source, or else of the policy's source, or else of OSV itself.
// It returns how many there are for each ecosystem.
func (p *Pipeline) UpdateAdvisories(ctx context.Context, source string) (map[string]int, error) {
	source = cmp.Or(source, p.Policy.Advisories.Source, osvBucket)
	counts, err := p.advisories().Update(ctx, source, p.Progress)
	if err != nil {
		return nil, fmt.Errorf("update the advisories from %s: %w\n"+
			"  next: check the source; the database is as it was", launch.WithoutCredentials(source), err)
	}
	return counts, nil
}

// addSupplyChain holds a report's packages against the advisories and the denied licences.
func (p *Pipeline) addSupplyChain(ctx context.Context, report *reports.Report, sbom []byte) error {
	maxAge := p.Policy.Advisories.MaxAge.Duration()
	known, unchecked, err := p.advisories().Check(ctx, ownPackage(report), report.Contents.Dependencies, sbom, maxAge)
	if err != nil {
		return err
	}
	report.Findings = slices.Concat(report.Findings, known, scanners.Licences(sbom, p.Policy.Licenses.Deny))
	if p.Policy.Advisories.Required {
		report.Coverage.AddGaps(reports.GapsOf(reports.GapAdvisories, unchecked...)...)
	} else {
		report.Coverage.Limits = append(report.Coverage.Limits, unchecked...)
	}
	return nil
}

var ecosystemOfSource = map[string]string{"npm": reports.Npm, "pypi": reports.PyPI, "go": reports.Go}

// ownPackage returns the server itself as a package. It has no ecosystem unless it comes from a package registry.
func ownPackage(report *reports.Report) reports.Package {
	kind, name, _ := strings.Cut(report.Source, ":")
	return reports.Package{Ecosystem: ecosystemOfSource[kind], Name: name, Version: report.Version}
}

// AsSPDX converts a stored CycloneDX SBOM to SPDX, in a sandbox.
func (p *Pipeline) AsSPDX(ctx context.Context, sbom []byte) ([]byte, error) {
	e, err := p.openExaminer(ctx, Request{}, journal.Discarding())
	if err != nil {
		return nil, err
	}
	defer e.close()
	return scanners.AsSPDX(ctx, e.sandboxes, e.limits.ForBuild(), e.helper, sbom)
}
