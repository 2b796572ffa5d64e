package pinning

import (
	"context"
	"path/filepath"

	"vet.invalid/vet/pinning/internal/provenance"
	"vet.invalid/vet/reports"
)

// startProvenance looks for the provenance of what was built in the background, so that packing the image hides the
// wait. The channel gives one value, which is nil unless the server is a package of npm or PyPI.
func (p *pinner) startProvenance(ctx context.Context, server built) <-chan *reports.Provenance {
	found := make(chan *reports.Provenance, 1)
	trust := provenance.Trust{Given: p.TrustedRoot, Cache: filepath.Join(p.Cache, "sigstore")}
	check := func(archive reports.Package) { found <- provenance.Check(ctx, archive, trust) }
	switch server.target.kind {
	case npmTarget:
		go check(server.NpmArchive(server.target.name))
	case pypiTarget:
		go check(server.PyPIArchive(server.target.name))
	default:
		found <- nil
	}
	return found
}
