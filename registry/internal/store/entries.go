package store

import (
	"context"
	"database/sql"
	"errors"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
)

// entryColumns are in the order in which scanEntry reads them.
const entryColumns = `id, name, version, source, owner, description, image,
	verdict, reason, status, submitted_by, submitted_at, decided_at, checked_at,
	run, launch, source_digest, surface_digest, signed_seq, decided_seq, by_person,
	report, sbom, trace, recipe, signature, attestations`

func scanEntry(rows *sql.Rows) (Entry, error) {
	var e Entry
	err := scanInto(rows, &e)
	return e, err
}

// scanInto reads entryColumns, and then any more.
func scanInto(rows *sql.Rows, e *Entry, more ...any) error {
	refs := &e.refs
	columns := []any{
		&e.ID, &e.Name, &e.Version, &e.Source, &e.Owner, &e.Description, &e.Image,
		&e.Verdict, &e.Reason, &e.Status, &e.SubmittedBy, &e.SubmittedAt, &e.DecidedAt, &e.CheckedAt,
		&refs.Run, &refs.Launch, &refs.SourceDigest, &refs.Surface, &refs.SignedSeq, &refs.DecidedSeq, &refs.ByPerson,
		&refs.Report, &refs.SBOM, &refs.Trace, &refs.Recipe, &refs.Signature, &refs.Attestations,
	}
	err := rows.Scan(append(columns, more...)...)
	e.Signed = e.Status == reports.Approved
	return err
}

// entriesWhere returns the entries that meet a condition, which may end with an order and a limit.
func (r Reader) entriesWhere(ctx context.Context, condition string, args ...any) ([]Entry, error) {
	return sqldb.All(ctx, r.db, scanEntry, "SELECT "+entryColumns+" FROM entries WHERE "+condition, args...)
}

// firstEntryWhere returns the first entry that meets a condition, which may end with an order.
func (r Reader) firstEntryWhere(ctx context.Context, condition string, args ...any) (e Entry, found bool, err error) {
	entries, err := r.entriesWhere(ctx, condition+" LIMIT 1", args...)
	if err != nil || len(entries) == 0 {
		return Entry{}, false, err
	}
	return entries[0], true, nil
}

// latestApprovedPerImage holds for one approved entry of each name and image: the one submitted last.
const latestApprovedPerImage = "id IN (SELECT max(id) FROM entries WHERE status = 'approved' GROUP BY name, image)"

// Approved returns one approved entry for each name and image: by name, and then the one signed last first.
func (r Reader) Approved(ctx context.Context) ([]Entry, error) {
	return r.entriesWhere(ctx, latestApprovedPerImage+" ORDER BY name, signed_seq DESC")
}

// AllEntries returns every entry, in no order.
func (r Reader) AllEntries(ctx context.Context) ([]Entry, error) { return r.entriesWhere(ctx, "true") }

// AllApproved returns every approved entry, oldest first.
func (r Reader) AllApproved(ctx context.Context) ([]Entry, error) {
	return r.entriesWhere(ctx, "status = 'approved' ORDER BY id")
}

// ApprovedUnder returns every approved entry of a name, oldest first.
func (r Reader) ApprovedUnder(ctx context.Context, name string) ([]Entry, error) {
	return r.entriesWhere(ctx, "name = ? AND status = 'approved' ORDER BY id", name)
}

// EverSigned returns every entry that is or was approved, the one signed last first.
func (r Reader) EverSigned(ctx context.Context) ([]Entry, error) {
	return r.entriesWhere(ctx, "signed_seq > 0 ORDER BY signed_seq DESC")
}

// LastSigned returns the entry that was signed last under a name, even if it is now revoked.
func (r Reader) LastSigned(ctx context.Context, name string) (e Entry, found bool, err error) {
	return r.firstEntryWhere(ctx, "name = ? AND signed_seq > 0 ORDER BY signed_seq DESC", name)
}

// LastRuling returns the entry of an image, under any name and launch, that was last rejected, revoked, or approved
// by a person. An approval by policy does not count.
func (r Reader) LastRuling(ctx context.Context, image string) (e Entry, found bool, err error) {
	const condition = `image = ? AND (status IN ('rejected', 'revoked') OR status = 'approved' AND by_person)
		ORDER BY decided_seq DESC`
	return r.firstEntryWhere(ctx, condition, image)
}

// SameServer returns, newest first, the submissions of an entry's image under its name or with its launch.
// The entry itself is among them.
func (r Reader) SameServer(ctx context.Context, e Entry) ([]Entry, error) {
	return r.entriesWhere(ctx, "image = ? AND (name = ? OR launch = ?) ORDER BY id DESC",
		e.Image, e.Name, e.refs.Launch)
}

// WithSource returns the submission of a name that has some source and surface digests: an approved one, or else the
// latest. An empty surface digest matches any.
func (r Reader) WithSource(ctx context.Context, name string, digests reports.Digests) (e Entry, found bool, err error) {
	const condition = `name = ? AND source_digest = ? AND ? IN ('', surface_digest)
		ORDER BY status = 'approved' DESC, id DESC`
	return r.firstEntryWhere(ctx, condition, name, digests.Source, digests.Surface)
}

// IDOfRun returns the ID of the entry that came of a vetting, if that was stored.
func (r Reader) IDOfRun(ctx context.Context, run string) (id int64, found bool, err error) {
	id, err = sqldb.Value[int64](ctx, r.db, "SELECT id FROM entries WHERE run = ?", run)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	}
	return id, err == nil, err
}

// Submitters returns all who have submitted an entry's image under its name.
func (r Reader) Submitters(ctx context.Context, e Entry) ([]string, error) {
	const query = "SELECT DISTINCT submitted_by FROM entries WHERE image = ? AND name = ?"
	return sqldb.Column(ctx, r.db, query, e.Image, e.Name)
}

// LastDecisionSeq returns the number of the audit record that last set any entry's status.
func (r Reader) LastDecisionSeq(ctx context.Context) (int64, error) {
	return sqldb.Value[int64](ctx, r.db, "SELECT coalesce(max(decided_seq), 0) FROM entries")
}
