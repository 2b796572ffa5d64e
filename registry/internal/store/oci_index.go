package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"vet.invalid/vet/registry/internal/blobs"
)

// WriteIndex lists the approved images and their signatures in the OCI index, for other tools.
// It keeps out only others who write the index, and no decision. One that comes meanwhile is left to its author.
func (s *Store) WriteIndex(ctx context.Context) error {
	unlock, err := s.Blobs.LockIndex()
	if err != nil {
		return err
	}
	defer unlock()
	through, record, _, err := s.LastAuditRecord(ctx)
	if err != nil {
		return err
	}
	index := blobs.Index{Layout: s.Blobs}
	added, isAll, err := s.addedSince(ctx, index.SpareMark(), through)
	if err != nil {
		return err
	}
	if isAll {
		return index.Extend(tagsOf(added), markOf(through, record))
	}
	approved, err := s.entriesWhere(ctx, latestApprovedPerImage+" AND decided_seq <= ? ORDER BY id", through)
	if err != nil {
		return err
	}
	return index.Write(tagsOf(approved), markOf(through, record))
}

// markOf names a place in the audit log. The digest tells it from that place in another log, as after a restore.
func markOf(seq int64, record []byte) string { return fmt.Sprint(seq, " ", blobs.Digest(record)) }

// placeOf returns the number of the record that a mark names, if this log has that record.
func (r Reader) placeOf(ctx context.Context, mark string) (seq int64, found bool, err error) {
	number, _, _ := strings.Cut(mark, " ")
	seq, _ = strconv.ParseInt(number, 10, 64) // no record has the number 0
	record, found, err := r.AuditRecord(ctx, seq)
	return seq, found && markOf(seq, record) == mark, err
}

// addedSince returns the entries that were approved after a mark, up to a record.
// isAll reports that an index with that mark needs no other change, and lists none of them yet.
func (r Reader) addedSince(ctx context.Context, mark string, through int64) (added []Entry, isAll bool, err error) {
	after, found, err := r.placeOf(ctx, mark)
	if err != nil || !found {
		return nil, false, err
	}
	removals, err := r.countAuditRows(ctx, AuditFilter{Kinds: "revoked index-rebuilt", After: after})
	if err != nil || removals > 0 {
		return nil, false, err
	}
	decided, err := r.entriesWhere(ctx, "decided_seq > ? AND decided_seq <= ? ORDER BY decided_seq", after, through)
	if err != nil {
		return nil, false, err
	}
	for _, e := range decided {
		if !e.Signed {
			continue
		}
		approvals, err := r.countAuditRows(ctx, AuditFilter{OfEntries: true, Image: e.Image, Kind: "approved"})
		if err != nil || approvals != 1 {
			return nil, false, err
		}
		added = append(added, e)
	}
	return added, true, nil
}

func (r Reader) countAuditRows(ctx context.Context, filter AuditFilter) (count int, err error) {
	err = r.EachAuditRow(ctx, filter, func(AuditRow) error {
		count++
		return nil
	})
	return count, err
}

func tagsOf(approved []Entry) []blobs.Tag {
	var tags []blobs.Tag
	for _, e := range approved {
		name := e.Name + ":" + tagStem(e)
		tags = append(tags,
			blobs.Tag{Name: name, Digest: e.Image},
			blobs.Tag{Name: name + ".sig", Digest: e.refs.Signature},
			blobs.Tag{Name: name + ".att", Digest: e.refs.Attestations},
		)
	}
	return tags
}
