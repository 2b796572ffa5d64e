package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/reports"
)

// Entry is one stored submission.
type Entry struct {
	ID          int64           `json:"id,omitempty"`
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Source      string          `json:"source"`
	Owner       string          `json:"owner"`
	Description string          `json:"description,omitempty"`
	Reason      string          `json:"reason,omitempty"` // for its verdict
	SubmittedBy string          `json:"submitted_by,omitempty"`
	DecidedAt   string          `json:"decided_at,omitempty"`
	Image       string          `json:"image"`
	Verdict     reports.Verdict `json:"verdict"`
	Status      reports.Status  `json:"status"`
	Signed      bool            `json:"signed"`
	SubmittedAt string          `json:"submitted_at"`
	CheckedAt   string          `json:"checked_at"` // when it was submitted, or last re-scanned in full

	signedSeq                                                         int64
	run, launch, report, recipe, sbom, trace, signature, attestations string
}

func (e Entry) String() string { return e.Name + "@" + reports.ShortDigest(e.Image) }

// ErrNotFound is wrapped by the error for a reference that names no entry.
var ErrNotFound = errors.New("no such entry")

func queryEntries(ctx context.Context, db sqldb.Querier, condition string, args ...any) (entries []Entry, err error) {
	const columns = "id, name, version, source, owner, image, launch, verdict, status, submitted_at, report, sbom, trace, signature, attestations, signed_seq, recipe, " +
		"checked_at, description, reason, submitted_by, decided_at, run"
	err = sqldb.Each(ctx, db, func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.ID, &e.Name, &e.Version, &e.Source, &e.Owner, &e.Image, &e.launch, &e.Verdict, &e.Status, &e.SubmittedAt,
			&e.report, &e.sbom, &e.trace, &e.signature, &e.attestations, &e.signedSeq, &e.recipe, &e.CheckedAt, &e.Description, &e.Reason, &e.SubmittedBy, &e.DecidedAt, &e.run)
		e.Signed = e.Status == reports.Approved
		entries = append(entries, e)
		return err
	}, "SELECT "+columns+" FROM entries WHERE "+condition, args...)
	return entries, err
}

func timestamp() string { return time.Now().UTC().Format(time.RFC3339) }

// Submitters returns all who have submitted an entry's image under its name.
func (r *Registry) Submitters(ctx context.Context, e Entry) ([]string, error) {
	return sqldb.Column(ctx, r.db, "SELECT DISTINCT submitted_by FROM entries WHERE image = ? AND name = ?", e.Image, e.Name)
}

// Find resolves NAME, NAME@VERSION or NAME@sha256:PREFIX to the entry submitted last, and #ID to that one.
func (r *Registry) Find(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "id DESC")
}

// FindSigned is Find for the entry signed last, even if that is now revoked.
// If none was ever signed, it is the one submitted last.
func (r *Registry) FindSigned(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "signed_seq DESC, id DESC")
}

func (r *Registry) find(ctx context.Context, reference, order string) (Entry, error) {
	if id, err := strconv.ParseInt(strings.TrimPrefix(reference, "#"), 10, 64); err == nil && reference[0] == '#' {
		entries, err := queryEntries(ctx, r.db, "id = ?", id)
		if len(entries) == 0 {
			return Entry{}, cmp.Or(err, fmt.Errorf("%w: %s", ErrNotFound, reference))
		}
		return entries[0], err
	}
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
		return Entry{}, mistake("%q matches more than one image\n  next: give more of the digest", reference)
	}
	return matching[0], nil
}

func (r *Registry) similarName(ctx context.Context, name string) string {
	// Only so many, since every first submission comes this way.
	names, _ := sqldb.Column(ctx, r.db, "SELECT DISTINCT name FROM entries ORDER BY name LIMIT 1000")
	for _, known := range names {
		if strings.HasSuffix(known, "/"+name) {
			return fmt.Sprintf(" (did you mean %q?)", known)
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
	err = r.ReadLog(ctx, Filter{Entry: e.ID}, func(record Record) error {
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

func (r *Registry) storedReport(ctx context.Context, db sqldb.Querier, e Entry) (*reports.Report, error) {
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
		return nil, mistake("%s has no %s", e, what)
	}
	return r.blobs.Get(digest)
}

// launchDigest covers what an approval binds of a launch.
func launchDigest(launch reports.Launch) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", launch.Command, launch.Args, launch.Dir, launch.Env)))
}
