package store

import (
	"context"
	"database/sql"

	"vet.invalid/vet/internal/sqldb"
)

// Earlier releases kept waivers and endorsements in tables too. No row of those counts by itself,
// and none is written any more. They are only read to tell an admin of one that has no signed record.

// WaiverRow is a waiver as an earlier release, or anyone else, has put it in the table.
type WaiverRow struct {
	Image, Finding string
	Expires        int64
}

// WaiverRows returns those for an image, or with none, all.
func (r Reader) WaiverRows(ctx context.Context, image string) ([]WaiverRow, error) {
	scan := func(rows *sql.Rows) (WaiverRow, error) {
		var row WaiverRow
		err := rows.Scan(&row.Image, &row.Finding, &row.Expires)
		return row, err
	}
	const query = "SELECT image, finding, expires FROM waivers WHERE ? IN ('', image) ORDER BY image, finding"
	return sqldb.All(ctx, r.db, scan, query, image)
}

// DeleteWaiverRows removes those of a finding on an image, or with no finding, all on that image.
func (t *Tx) DeleteWaiverRows(ctx context.Context, image, finding string) error {
	return t.exec(ctx, "DELETE FROM waivers WHERE image = ? AND ? IN ('', finding)", image, finding)
}

// EndorsementRow says that someone has endorsed an entry.
type EndorsementRow struct {
	Entry  int64
	Author string
}

// EndorsementRows returns those on an entry, or with an ID of 0, all.
func (r Reader) EndorsementRows(ctx context.Context, id int64) ([]EndorsementRow, error) {
	scan := func(rows *sql.Rows) (EndorsementRow, error) {
		var row EndorsementRow
		err := rows.Scan(&row.Entry, &row.Author)
		return row, err
	}
	var where sqldb.Where
	where.If(id != 0, "entry = ?", id)
	query := "SELECT entry, author FROM endorsements WHERE " + where.String() + " ORDER BY entry, author"
	return sqldb.All(ctx, r.db, scan, query, where.Args...)
}

// DeleteEndorsementRows removes all that wait on an entry.
func (t *Tx) DeleteEndorsementRows(ctx context.Context, e Entry) error {
	return t.exec(ctx, "DELETE FROM endorsements WHERE entry = ?", e.ID)
}
