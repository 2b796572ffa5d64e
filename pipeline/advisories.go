package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

const osvBucket = "https://osv-vulnerabilities.storage.googleapis.com"

func (p *Pipeline) advisories() scanners.Advisories {
	return scanners.Advisories(filepath.Join(string(p.Home), "advisories.db"))
}

// UpdateAdvisories adds the records of a source, or else of the policy's, or else of OSV itself. It counts them by ecosystem.
func (p *Pipeline) UpdateAdvisories(ctx context.Context, source string) (map[string]int, error) {
	source = cmp.Or(source, p.Policy.Advisories.Source, osvBucket)
	counts, err := p.advisories().Update(ctx, source, p.Progress)
	if err != nil {
		return nil, fmt.Errorf("update the advisories from %s: %w\n  next: check the source; the database is as it was", launch.WithoutCredentials(source), err)
	}
	return counts, nil
}

// ownPackage has no ecosystem if the server does not come from a package registry.
func ownPackage(r *reports.Report) reports.Package {
	kind, name, _ := strings.Cut(r.Source, ":")
	return reports.Package{Ecosystem: map[string]string{"npm": reports.Npm, "pypi": reports.PyPI, "go": reports.Go}[kind], Name: name, Version: r.Version}
}

// AsSPDX rewrites a stored SBOM.
func (p *Pipeline) AsSPDX(ctx context.Context, sbom []byte) ([]byte, error) {
	helper, err := findHelper()
	if err != nil {
		return nil, err
	}
	work, err := workdir.New(p.Home.Work())
	if err != nil {
		return nil, err
	}
	defer work.Close()
	boxes := newSandboxes(p.Policy, "", work, &journal{})
	defer boxes.close()
	return scanners.AsSPDX(ctx, boxes, p.Policy.Limits.ForBuild(), helper, sbom)
}
