package registry

import (
	"context"
	"errors"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

type (
	// Entry is one stored submission.
	Entry = store.Entry
	// Query picks entries. What is left empty does not narrow it.
	Query = store.Query
	// Census counts the entries.
	Census = store.Census
)

// ErrNotFound is wrapped by the error for a reference that names no entry.
var ErrNotFound = store.ErrNotFound

// IsDamage reports whether an error is for a part of an entry that is missing, or is not what was stored.
func IsDamage(err error) bool {
	var damage *store.DamageError
	return errors.As(err, &damage)
}

// Find resolves NAME, NAME@VERSION or NAME@sha256:PREFIX to the entry submitted last, and #ID to that one.
func (r *Registry) Find(ctx context.Context, reference string) (Entry, error) {
	return r.store.Find(ctx, reference)
}

// FindSigned is Find for the entry signed last, even if that is now revoked.
// If none was ever signed, it is the one submitted last.
func (r *Registry) FindSigned(ctx context.Context, reference string) (Entry, error) {
	return r.store.FindSigned(ctx, reference)
}

// WithSource returns the submission of a name that has some source and surface digests: an approved one, or else the
// latest. An empty surface digest matches any.
func (r *Registry) WithSource(
	ctx context.Context, name string, digests reports.Digests,
) (entry Entry, found bool, err error) {
	return r.store.WithSource(ctx, name, digests)
}

// List returns, by name and then newest first, one entry for each name, image, launch and surface:
// the approved submission of it if there is one, or else the latest.
func (r *Registry) List(ctx context.Context, q Query) ([]Entry, error) {
	if err := r.decisions.CheckLog(ctx, r.store.Reader); err != nil {
		r.say("this list may be out of date: " + err.Error())
	}
	if q.Package != "" {
		r.checkSearch(ctx)
	}
	return r.store.List(ctx, q)
}

// Approved returns one approved entry for each name and image: by name, and then the one signed last first.
func (r *Registry) Approved(ctx context.Context) ([]Entry, error) { return r.store.Approved(ctx) }

// Resembling returns the reports of the approved servers of other names that were stored with one of some keys.
func (r *Registry) Resembling(ctx context.Context, name string, keys []string) ([]*reports.Report, error) {
	r.checkSearch(ctx)
	return r.store.Resembling(ctx, name, keys)
}

// Count counts the entries. One was checked lately if that was at or after checkedSince, in RFC 3339 and UTC.
func (r *Registry) Count(ctx context.Context, checkedSince string) (Census, error) {
	return r.store.Count(ctx, checkedSince)
}

// Submitters returns all who have submitted an entry's image under its name.
func (r *Registry) Submitters(ctx context.Context, e Entry) ([]string, error) {
	return r.store.Submitters(ctx, e)
}

// PackageVersions returns the versions of a package that an entry holds.
func (r *Registry) PackageVersions(ctx context.Context, e Entry, reference string) ([]string, error) {
	return r.store.PackageVersions(ctx, e, reference)
}

// Report returns an entry's report, with its present status, waivers and decisions.
func (r *Registry) Report(ctx context.Context, e Entry) (*reports.Report, error) {
	return r.decisions.Report(ctx, e)
}

// Observed returns an entry's report as it was made: with the rights that were seen, not those that were granted.
func (r *Registry) Observed(ctx context.Context, e Entry) (*reports.Report, error) {
	return r.decisions.Observed(ctx, e)
}

// Image returns an entry's image. Reading a layer to its end checks its digest.
func (r *Registry) Image(e Entry) (v1.Image, error) { return r.store.Blobs.Image(e.Image) }

// Recipe returns what was stored with an entry so that it can be run and fetched again.
func (r *Registry) Recipe(e Entry) ([]byte, error) { return r.store.Recipe(e) }

// SBOM returns an entry's bill of materials, in CycloneDX.
func (r *Registry) SBOM(e Entry) ([]byte, error) { return r.store.SBOM(e) }

// Trace returns the record of an entry's run.
func (r *Registry) Trace(e Entry) ([]byte, error) { return r.store.Trace(e) }
