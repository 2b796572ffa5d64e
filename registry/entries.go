package registry

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/suggest"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/database"
	"vet.invalid/vet/reports"
)

// Entry is one stored submission.
type Entry struct {
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Source      string          `json:"source"`
	Owner       string          `json:"owner"`
	Image       string          `json:"image"`
	Verdict     reports.Verdict `json:"verdict"`
	Status      reports.Status  `json:"status"`
	Signed      bool            `json:"signed"`
	SubmittedAt string          `json:"submitted_at"`
	CheckedAt   string          `json:"checked_at"` // when it was submitted, or last re-scanned in full

	id, signedSeq                                                int64
	launch, report, recipe, sbom, trace, signature, attestations string
}

func (e Entry) String() string { return e.Name + "@" + reports.ShortDigest(e.Image) }

// ErrNotFound is wrapped by the error for a reference that names no entry.
var ErrNotFound = errors.New("no such entry")

func queryEntries(ctx context.Context, db database.Querier, condition string, args ...any) (entries []Entry, err error) {
	const columns = "id, name, version, source, owner, image, launch, verdict, status, submitted_at, report, sbom, trace, signature, attestations, signed_seq, recipe, " +
		"coalesce((SELECT strftime('%Y-%m-%dT%H:%M:%SZ', max(at), 'unixepoch') FROM rescan_results WHERE entry = id AND complete), submitted_at)"
	err = database.Each(ctx, db, func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.id, &e.Name, &e.Version, &e.Source, &e.Owner, &e.Image, &e.launch, &e.Verdict, &e.Status, &e.SubmittedAt,
			&e.report, &e.sbom, &e.trace, &e.signature, &e.attestations, &e.signedSeq, &e.recipe, &e.CheckedAt)
		e.Signed = e.Status == reports.Approved
		entries = append(entries, e)
		return err
	}, "SELECT "+columns+" FROM entries WHERE "+condition, args...)
	return entries, err
}

// List returns one entry for each name and image, newest first: the approved
// submission of it if there is one, else the latest.
func (r *Registry) List(ctx context.Context) ([]Entry, error) {
	return queryEntries(ctx, r.db, `id IN (SELECT coalesce(max(CASE WHEN status = 'approved' THEN id END), max(id)) FROM entries GROUP BY name, image)
		ORDER BY name, id DESC`)
}

// Find resolves NAME, NAME@VERSION or NAME@sha256:PREFIX to the entry submitted last.
func (r *Registry) Find(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "id DESC")
}

// FindSigned is Find for the entry signed last, even if that is now revoked.
// If none was ever signed, it is the one submitted last.
func (r *Registry) FindSigned(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "signed_seq DESC, id DESC")
}

func (r *Registry) find(ctx context.Context, reference, order string) (Entry, error) {
	name, _ := splitReference(reference)
	entries, err := queryEntries(ctx, r.db, "name = ? ORDER BY "+order, name)
	if err != nil {
		return Entry{}, err
	} else if len(entries) == 0 {
		return Entry{}, fmt.Errorf("%w: %q%s\n  next: vet list", ErrNotFound, name, r.similarName(ctx, name))
	}
	return pick(entries, reference)
}

func splitReference(reference string) (name, selector string) {
	if at := strings.IndexByte(reference[min(1, len(reference)):], '@'); at >= 0 { // a scoped name starts with @
		return reference[:at+1], reference[at+2:]
	}
	return reference, ""
}

// pick returns the first of some entries that a reference names.
func pick(entries []Entry, reference string) (Entry, error) {
	name, selector := splitReference(reference)
	byDigest := strings.HasPrefix(selector, "sha256:")
	matching := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		return e.Name != name || selector != "" && e.Version != selector && (!byDigest || !strings.HasPrefix(e.Image, selector))
	})
	switch {
	case len(matching) == 0:
		return Entry{}, fmt.Errorf("%w: %q\n  next: vet list", ErrNotFound, reference)
	case byDigest && slices.ContainsFunc(matching, func(e Entry) bool { return e.Image != matching[0].Image }):
		return Entry{}, fmt.Errorf("%q matches more than one image\n  next: give more of the digest", reference)
	}
	return matching[0], nil
}

func (r *Registry) similarName(ctx context.Context, name string) string {
	entries, _ := r.List(ctx)
	var names []string
	for _, e := range entries {
		if names = append(names, e.Name); strings.HasSuffix(e.Name, "/"+name) {
			return fmt.Sprintf(" (did you mean %q?)", e.Name)
		}
	}
	return suggest.Hint(name, names)
}

// Report returns an entry's report, with its present status, waivers and decisions.
func (r *Registry) Report(ctx context.Context, e Entry) (*reports.Report, error) {
	report, err := r.storedReport(ctx, r.db, e)
	if err != nil {
		return nil, err
	}
	report.Status, report.Signed = e.Status, e.Signed
	err = audit.Read(ctx, r.db, r.verifier, e.id, func(record audit.Record, _ string) error {
		reason, _ := record.Detail["reason"].(string)
		if status := reports.Status(record.Kind); record.Kind != kindWaived && record.Detail["by_policy"] != true {
			report.Decisions = append(report.Decisions, reports.Decision{Status: status, By: record.By, At: record.Time.Format(time.RFC3339), Reason: reason})
		}
		if granted, changed := record.Detail["permissions"]; changed {
			raw, _ := json.Marshal(granted)
			report.Permissions = reports.Permissions{}
			return json.Unmarshal(raw, &report.Permissions)
		}
		return nil
	})
	return report, err
}

// Observed returns an entry's report as it was made, with the rights that were seen rather than those that were granted.
func (r *Registry) Observed(ctx context.Context, e Entry) (*reports.Report, error) {
	return r.storedReport(ctx, r.db, e)
}

// Image returns an entry's image. Reading a layer to its end checks its digest.
func (r *Registry) Image(e Entry) (v1.Image, error) { return r.blobs.Image(e.Image) }

// Recipe returns what was stored with an entry so that it can be run and fetched again.
func (r *Registry) Recipe(e Entry) ([]byte, error) { return r.attachment(e, e.recipe, "recipe") }

func (r *Registry) storedReport(ctx context.Context, db database.Querier, e Entry) (*reports.Report, error) {
	raw, err := r.blobs.Get(e.report)
	report := &reports.Report{}
	if err == nil {
		err = json.Unmarshal(raw, report)
	}
	if err != nil {
		return nil, fmt.Errorf("read the report of %s: %w", e, err)
	}
	return report, applyWaivers(ctx, db, report)
}

// SBOM returns an entry's bill of materials, in CycloneDX.
func (r *Registry) SBOM(e Entry) ([]byte, error) { return r.attachment(e, e.sbom, "SBOM") }

// Trace returns the record of an entry's run.
func (r *Registry) Trace(e Entry) ([]byte, error) { return r.attachment(e, e.trace, "trace") }

func (r *Registry) attachment(e Entry, digest, what string) ([]byte, error) {
	if digest == "" {
		return nil, fmt.Errorf("%s has no %s", e, what)
	}
	return r.blobs.Get(digest)
}

// launchDigest covers what an approval binds of a launch.
func launchDigest(launch reports.Launch) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", launch.Command, launch.Args, launch.Dir, launch.Env)))
}
