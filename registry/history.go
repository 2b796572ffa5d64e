package registry

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// OpenExisting is Open for a registry that is only to be read. It returns nil if home has none.
func OpenExisting(ctx context.Context, home string) (*Registry, error) {
	if _, err := os.Stat(filepath.Join(home, databaseFile)); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return Open(ctx, home, "", Storage{})
}

// Approved returns one approved entry for each name and image, the one signed last first.
func (r *Registry) Approved(ctx context.Context) ([]Entry, error) {
	return queryEntries(ctx, r.db, "id IN (SELECT max(id) FROM entries WHERE status = 'approved' GROUP BY name, image) ORDER BY name, signed_seq DESC")
}

// Resembling returns the reports of the approved servers of other names that were stored with one of some keys.
func (r *Registry) Resembling(ctx context.Context, name string, keys []string) (found []*reports.Report, err error) {
	args := []any{name}
	for _, key := range keys[:min(len(keys), 10_000)] {
		args = append(args, safetext.Clip(key, 300))
	}
	entries, err := queryEntries(ctx, r.db, `id IN (
		SELECT max(id) FROM entries JOIN name_keys ON entry = id WHERE name != ? AND status || '' = 'approved' AND key IN (''`+strings.Repeat(", ?", len(args)-1)+`)
		GROUP BY name ORDER BY count(*) FILTER (WHERE key LIKE 'server %') DESC, count(*) DESC LIMIT 50) ORDER BY name`, args...)
	for _, e := range entries {
		report, err := r.Observed(ctx, e)
		if err != nil {
			return nil, err
		}
		found = append(found, report)
	}
	return found, err
}

// Recall adds to a report the findings and waivers that Add would, and stores nothing.
func (r *Registry) Recall(ctx context.Context, report *reports.Report) error {
	e := entryOf(report)
	e.Image = report.Digests.Image
	return r.addHistory(ctx, r.db, e, report)
}

// ApplyWaivers marks the findings that are waived for a report's image.
func (r *Registry) ApplyWaivers(ctx context.Context, report *reports.Report) error {
	return applyWaivers(ctx, r.db, report)
}

// ExpiredWaivers returns the IDs of the findings on an entry's image whose waivers have run out.
func (r *Registry) ExpiredWaivers(ctx context.Context, e Entry) ([]string, error) {
	return sqldb.Column(ctx, r.db, "SELECT finding FROM waivers WHERE image = ? AND expires <= ? ORDER BY finding", e.Image, time.Now().Unix())
}

// WithSource returns the submission of a name that has some source and surface digests: an approved one, else the latest.
// An empty surface digest matches any.
func (r *Registry) WithSource(ctx context.Context, name string, digests reports.Digests) (entry Entry, found bool, err error) {
	entries, err := queryEntries(ctx, r.db, "name = ? AND source_digest = ? AND ? IN ('', surface_digest) ORDER BY status = 'approved' DESC, id DESC LIMIT 1",
		name, digests.Source, digests.Surface)
	if len(entries) == 0 {
		return Entry{}, false, err
	}
	return entries[0], true, err
}
