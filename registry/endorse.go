package registry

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

// Endorsements returns those that wait on an entry.
func (r *Registry) Endorsements(ctx context.Context, e Entry) ([]Endorsement, error) {
	return endorsements(ctx, r.db, e)
}

func endorsements(ctx context.Context, db sqldb.Querier, e Entry) (all []Endorsement, err error) {
	err = sqldb.Each(ctx, db, func(rows *sql.Rows) error {
		var one Endorsement
		var rights []byte
		if err := rows.Scan(&one.By, &rights); err != nil {
			return err
		}
		one.ID = fmt.Sprintf("%.8x", sha256.Sum256(rights))
		err := json.Unmarshal(rights, &one.Rights)
		all = append(all, one)
		return err
	}, "SELECT author, rights FROM endorsements WHERE entry = ? ORDER BY author", e.ID)
	return all, err
}

// endorse records the actor's approval, and returns all who have approved the very same rights.
func (r *Registry) endorse(ctx context.Context, tx *sqldb.Tx, e Entry, rights reports.Permissions, reason string) ([]string, error) {
	spelt := spelling(rights)
	if _, err := tx.ExecContext(ctx, "INSERT INTO endorsements VALUES (?, ?, ?) ON CONFLICT (entry, author) DO UPDATE SET rights = excluded.rights", e.ID, r.actor, spelt); err != nil {
		return nil, err
	}
	detail := map[string]any{"image": e.Image, "reason": reason, "permissions": rights}
	if _, err := r.append(ctx, tx, Event{Kind: "endorsed", Subject: e.Name, Detail: detail}); err != nil {
		return nil, err
	}
	return sqldb.Column(ctx, tx, "SELECT author FROM endorsements WHERE entry = ? AND rights = ? ORDER BY author", e.ID, spelt)
}

// spelling is the same for the same rights, in whatever order they were granted.
func spelling(rights reports.Permissions) string {
	for _, list := range []*[]string{&rights.Network, &rights.Read, &rights.Write, &rights.Exec, &rights.Env} {
		*list = append([]string{}, slices.Sorted(slices.Values(*list))...)
	}
	text, _ := json.Marshal(rights)
	return string(text)
}
