package store

import (
	"context"
	"database/sql"
	"time"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
)

// PutWaiver stores a waiver for an image, in place of any earlier one of the same finding.
func (t *Tx) PutWaiver(ctx context.Context, image string, waiver reports.Waiver) error {
	const statement = `INSERT INTO waivers VALUES (?, ?, ?, ?, ?) ON CONFLICT (image, finding)
		DO UPDATE SET reason = excluded.reason, author = excluded.author, expires = excluded.expires`
	return t.exec(ctx, statement, image, waiver.Finding, waiver.Reason, waiver.By, waiver.Expires.Unix())
}

// DeleteWaivers removes every waiver for an image.
func (t *Tx) DeleteWaivers(ctx context.Context, image string) error {
	return t.exec(ctx, "DELETE FROM waivers WHERE image = ?", image)
}

// ApplyWaivers gives each finding the waiver that is in force for it on the report's image, and clears any other.
func (r Reader) ApplyWaivers(ctx context.Context, report *reports.Report) error {
	const query = "SELECT finding, reason, author, expires FROM waivers WHERE image = ? AND expires > ?"
	waivers, err := sqldb.All(ctx, r.db, scanWaiver, query, report.Digests.Image, time.Now().Unix())
	// The findings are updated even after an error, so that none keeps a waiver that was not just read.
	byFinding := map[string]*reports.Waiver{}
	for _, waiver := range waivers {
		byFinding[waiver.Finding] = waiver
	}
	for i, finding := range report.Findings {
		report.Findings[i].Waiver = byFinding[finding.ID]
	}
	return err
}

func scanWaiver(rows *sql.Rows) (*reports.Waiver, error) {
	var waiver reports.Waiver
	var expires int64
	err := rows.Scan(&waiver.Finding, &waiver.Reason, &waiver.By, &expires)
	waiver.Expires = time.Unix(expires, 0).UTC()
	return &waiver, err
}

// ExpiredWaivers returns the IDs of the findings on an image whose waivers have run out.
func (r Reader) ExpiredWaivers(ctx context.Context, image string) ([]string, error) {
	const query = "SELECT finding FROM waivers WHERE image = ? AND expires <= ? ORDER BY finding"
	return sqldb.Column(ctx, r.db, query, image, time.Now().Unix())
}
