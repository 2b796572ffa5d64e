package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/blobs"
)

// This file has what it takes to hold the rows of entries to the audit log, and to write them anew from it.

// Scope picks the entries that have a name or an image. The zero Scope picks all.
type Scope struct{ Name, Image string }

// Row is all of an entry's row.
type Row struct {
	Entry
	repository, words string
}

// Rows returns the rows of some entries, by their IDs.
func (r Reader) Rows(ctx context.Context, scope Scope, alsoID ...int64) (map[int64]Row, error) {
	rows := map[int64]Row{}
	collect := func(from *sql.Rows) error {
		var row Row
		err := scanInto(from, &row.Entry, &row.repository, &row.words)
		rows[row.ID] = row
		return err
	}
	const query = "SELECT " + entryColumns + ", repository, words FROM entries"
	if scope == (Scope{}) {
		return rows, sqldb.Each(ctx, r.db, collect, query)
	}
	err := sqldb.Each(ctx, r.db, collect, query+" WHERE name = ? OR image = ?", scope.Name, scope.Image)
	if err != nil {
		return nil, err
	}
	for _, id := range alsoID {
		if _, isRead := rows[id]; isRead {
			continue
		}
		if err := sqldb.Each(ctx, r.db, collect, query+" WHERE id = ?", id); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Digest covers the columns that never change, but for the time of the submission.
func (r Row) Digest() string {
	refs := r.refs
	return blobs.Digest(fmt.Appendf(nil, "%q", []string{
		r.Name, r.repository, r.Version, r.Source, r.Owner, r.Description, r.words, r.SubmittedBy,
		r.Image, refs.Launch, refs.SourceDigest, refs.Surface, string(r.Verdict), r.Reason,
		refs.Run, refs.Report, refs.SBOM, refs.Trace, refs.Recipe,
	}))
}

// NameKeys returns the keys by which Resembling finds an entry.
func (r Reader) NameKeys(ctx context.Context, id int64) ([]string, error) {
	return sqldb.Column(ctx, r.db, "SELECT key FROM name_keys WHERE entry = ?", id)
}

// SearchDigest covers the packages and the keys by which an entry is found.
func (r Reader) SearchDigest(ctx context.Context, id int64) (string, error) {
	const query = `SELECT name || ' ' || version FROM packages WHERE entry = ?
		UNION ALL SELECT ' ' || key FROM name_keys WHERE entry = ?`
	lines, err := sqldb.Column(ctx, r.db, query, id, id)
	slices.Sort(lines)
	return blobs.Digest(fmt.Appendf(nil, "%q", lines)), err
}

// Delete removes an entry's row, and what it is searched by.
func (t *Tx) Delete(ctx context.Context, id int64) error {
	for _, from := range []string{"entries WHERE id", "packages WHERE entry", "name_keys WHERE entry"} {
		if err := t.exec(ctx, "DELETE FROM "+from+" = ?", id); err != nil {
			return err
		}
	}
	return nil
}

// SetTimes sets when an entry was submitted, last decided on, and last checked in full.
func (t *Tx) SetTimes(ctx context.Context, e Entry) error {
	const statement = "UPDATE entries SET submitted_at = ?, decided_at = ?, checked_at = ? WHERE id = ?"
	return t.exec(ctx, statement, e.SubmittedAt, e.DecidedAt, e.CheckedAt, e.ID)
}
