package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/reports"
)

// Endorsement is an approval that waits for others to agree with it.
type Endorsement struct {
	ID     string // a digest of the rights
	By     string
	Rights reports.Permissions
}

// Endorsements returns those that wait on an entry, by author.
func (r Reader) Endorsements(ctx context.Context, e Entry) ([]Endorsement, error) {
	const query = "SELECT author, rights FROM endorsements WHERE entry = ? ORDER BY author"
	return sqldb.All(ctx, r.db, scanEndorsement, query, e.ID)
}

func scanEndorsement(rows *sql.Rows) (Endorsement, error) {
	var endorsement Endorsement
	var rights []byte
	if err := rows.Scan(&endorsement.By, &rights); err != nil {
		return Endorsement{}, err
	}
	endorsement.ID = fmt.Sprintf("%.8x", sha256.Sum256(rights))
	err := json.Unmarshal(rights, &endorsement.Rights)
	return endorsement, err
}

// Endorsers returns all who have endorsed an entry with exactly some rights.
func (r Reader) Endorsers(ctx context.Context, e Entry, rights reports.Permissions) ([]string, error) {
	const query = "SELECT author FROM endorsements WHERE entry = ? AND rights = ? ORDER BY author"
	return sqldb.Column(ctx, r.db, query, e.ID, canonicalRights(rights))
}

// PutEndorsement stores an author's endorsement of an entry, in place of any earlier one of theirs.
func (t *Tx) PutEndorsement(ctx context.Context, e Entry, author string, rights reports.Permissions) error {
	const statement = `INSERT INTO endorsements VALUES (?, ?, ?)
		ON CONFLICT (entry, author) DO UPDATE SET rights = excluded.rights`
	return t.exec(ctx, statement, e.ID, author, canonicalRights(rights))
}

// DeleteEndorsements removes all that wait on an entry.
func (t *Tx) DeleteEndorsements(ctx context.Context, e Entry) error {
	return t.exec(ctx, "DELETE FROM endorsements WHERE entry = ?", e.ID)
}

// canonicalRights returns JSON that is the same for the same rights, in whatever order they were granted.
func canonicalRights(rights reports.Permissions) string {
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	rights.Network = sorted(rights.Network)
	rights.Read = sorted(rights.Read)
	rights.Write = sorted(rights.Write)
	rights.Exec = sorted(rights.Exec)
	rights.Env = sorted(rights.Env)
	text, _ := json.Marshal(rights)
	return string(text)
}
