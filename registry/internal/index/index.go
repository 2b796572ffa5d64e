// Package index holds the tables of entries to the audit log. The tables are not signed, so they only
// repeat what the log and the blobs say, and a row that says otherwise is written anew from those.
package index

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
)

// Index is the tables of a store, and the log that they follow.
type Index struct {
	Store *store.Store
	Log   *audit.Log
	// EvidenceOf finds the signatures and evidence of an approval that an earlier release signed, if it can.
	EvidenceOf func(ctx context.Context, e store.Entry) (store.Refs, bool)
	// Warn is told of each repair.
	Warn func(message string)
}

// Depth says how much of the index is compared.
type Depth int

// The depths.
const (
	Entries Depth = iota // their rows
	Search               // also the packages and keys that they are found by, which are many more
)

// Check compares the whole index with the log, and mends it. It writes, and verifies the log, only if they differ.
func (x Index) Check(ctx context.Context, actor string, depth Depth) error {
	records, err := x.Log.Unverified(ctx, audit.Filter{OfEntries: true})
	if err != nil {
		return err
	}
	// With no lock held, a decision in between makes them differ. Under the lock they then agree.
	wrong, _, err := differing(ctx, x.Store.Reader, replay(records), store.Scope{}, depth)
	if err == nil && len(wrong) == 0 {
		return nil
	}
	return x.Store.InTransaction(ctx, func(tx *store.Tx) error { return x.mendAll(ctx, tx, actor) })
}

// Settle makes the rows of a name and of an image such that a decision can go by them.
func (x Index) Settle(ctx context.Context, tx *store.Tx, actor string, scope store.Scope) error {
	courses, err := x.coursesIn(ctx, tx.Reader, scope)
	if err != nil {
		return err
	}
	wrong, rows, err := differing(ctx, tx.Reader, courses, scope, Entries)
	if err != nil || len(wrong) > 0 {
		if err := x.mendAll(ctx, tx, actor); err != nil {
			return err
		}
		if rows, err = tx.Rows(ctx, scope); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(courses)) {
		if courses[id].pin != nil {
			continue
		}
		if err := x.pinEarlier(ctx, tx, actor, courses[id], rows[id]); err != nil {
			return err
		}
	}
	return nil
}

func (x Index) coursesIn(ctx context.Context, from store.Reader, scope store.Scope) (map[int64]*course, error) {
	courses := map[int64]*course{}
	filters := []audit.Filter{{OfEntries: true, Server: scope.Name}}
	if scope.Image != "" {
		filters = append(filters, audit.Filter{OfEntries: true, Image: scope.Image})
	}
	for _, filter := range filters {
		records, err := x.Log.Records(ctx, from, filter)
		if err != nil {
			return nil, err
		}
		maps.Copy(courses, replay(records))
	}
	return courses, nil
}

// differing returns the IDs of the entries whose rows are wrong, missing or unknown to the log, and the rows.
func differing(
	ctx context.Context, from store.Reader, courses map[int64]*course, scope store.Scope, depth Depth,
) (wrong []int64, rows map[int64]store.Row, err error) {
	rows, err = from.Rows(ctx, scope, slices.Collect(maps.Keys(courses))...)
	if err != nil {
		return nil, nil, err
	}
	for id := range rows {
		if courses[id] == nil {
			wrong = append(wrong, id)
		}
	}
	for id, c := range courses {
		isRight := c.isShownBy(rows[id])
		if isRight && depth == Search && c.pin != nil {
			digest, err := from.SearchDigest(ctx, id)
			if err != nil {
				return nil, nil, err
			}
			isRight = digest == c.pin.Search
		}
		if !isRight {
			wrong = append(wrong, id)
		}
	}
	slices.Sort(wrong)
	return wrong, rows, nil
}

// mendAll writes each wrong row anew. It changes nothing unless the whole log verifies, since the rows may
// otherwise be all that is left of a record.
func (x Index) mendAll(ctx context.Context, tx *store.Tx, actor string) error {
	records, err := x.Log.Records(ctx, tx.Reader, audit.Filter{OfEntries: true})
	if err != nil {
		return err
	}
	courses := replay(records)
	wrong, rows, err := differing(ctx, tx.Reader, courses, store.Scope{}, Search)
	if err != nil || len(wrong) == 0 {
		return err
	}
	if _, err := x.Log.VerifyIn(ctx, tx.Reader); err != nil {
		return err
	}
	var names []string
	for _, id := range wrong {
		if err := x.mend(ctx, tx, id, courses[id], rows[id]); err != nil {
			return fmt.Errorf("rebuild entry %d from the audit log: %w", id, err)
		}
		names = append(names, fmt.Sprint("#", id))
	}
	tx.AfterCommit(func() {
		x.Warn("the database had been edited, and was put right from the audit log: the rows of entry " +
			safetext.List(names, 8))
	})
	_, err = x.Log.Append(ctx, tx, actor, audit.Event{Kind: "index-rebuilt", Detail: map[string]any{"entries": wrong}})
	return err
}

// mend writes one entry anew, or removes one of which the log knows nothing.
func (x Index) mend(ctx context.Context, tx *store.Tx, id int64, c *course, row store.Row) error {
	if c == nil {
		return tx.Delete(ctx, id)
	}
	_, err := x.rebuild(ctx, tx, c, row)
	return err
}
