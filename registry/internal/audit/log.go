// Package audit is the registry's log. Each record is signed and holds the hash of the one before, so that none can
// be edited, removed or moved unnoticed. Whatever does not verify is reported as a *refusal.Refusal.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// Filter picks records.
type Filter = store.AuditFilter

// Log is the audit log of one registry.
type Log struct {
	store *store.Store
	keys  *keys.Folder
	watch func(Record)
	// elsewhere is the file of a second checkpoint, if there is one.
	elsewhere string

	grown        atomic.Bool  // since the last checkpoint was saved
	nextToUpload atomic.Int64 // the first record that the service lacks; 0 until it has been asked
}

// Open returns the log in a store, and makes its key if it is new.
// watch, if it is not nil, is told of each record once that is stored.
func Open(ctx context.Context, s *store.Store, folder *keys.Folder, watch func(Record)) (*Log, error) {
	if err := ensureKey(ctx, s, folder); err != nil {
		return nil, err
	}
	return &Log{store: s, keys: folder, watch: watch}, nil
}

// ensureKey makes a key only for a log with no record, since a new key would disown all that the old one signed.
func ensureKey(ctx context.Context, s *store.Store, folder *keys.Folder) error {
	_, unreadable := folder.Ring()
	if unreadable == nil {
		return nil
	}
	_, _, hasRecords, err := s.LastAuditRecord(ctx)
	if err != nil {
		return err
	}
	if hasRecords {
		return fmt.Errorf("%w\n  next: restore the keys folder from a backup", unreadable)
	}
	return folder.Ensure()
}

// Add records events as an actor's, in a transaction of their own.
func (l *Log) Add(ctx context.Context, actor string, events ...Event) error {
	return l.store.InTransaction(ctx, func(tx *store.Tx) error {
		_, err := l.Append(ctx, tx, actor, events...)
		return err
	})
}

// Append records events as an actor's, within the caller's transaction. It returns the log's new length.
// It refuses to write on a log that was rolled back.
func (l *Log) Append(ctx context.Context, tx *store.Tx, actor string, events ...Event) (int64, error) {
	if err := l.CheckNotRolledBack(ctx, tx.Reader); err != nil {
		return 0, err
	}
	return l.appendUnchecked(ctx, tx, actor, events...)
}

func (l *Log) appendUnchecked(ctx context.Context, tx *store.Tx, actor string, events ...Event) (int64, error) {
	signer, err := l.keys.Signer()
	if err != nil {
		return 0, err
	}
	l.grown.Store(true)
	seq, previous, err := head(ctx, tx.Reader)
	if err != nil {
		return 0, err
	}
	for _, event := range events {
		seq++
		event.By = actor
		record := Record{Schema: recordSchema, Seq: seq, Time: time.Now().UTC(), Previous: previous, Event: event}
		if record.Signed, err = sign(signer, record); err != nil {
			return 0, err
		}
		if err := insert(ctx, tx, record); err != nil {
			return 0, err
		}
		if l.watch != nil {
			tx.AfterCommit(func() { l.watch(record) })
		}
		previous = record.Digest()
	}
	return seq, nil
}

// head returns the number and the digest of the last record. For an empty log they are 0 and "".
func head(ctx context.Context, from store.Reader) (seq int64, digest string, err error) {
	seq, last, found, err := from.LastAuditRecord(ctx)
	if err != nil || !found {
		return 0, "", err
	}
	return seq, blobs.Digest(last), nil
}

func insert(ctx context.Context, tx *store.Tx, record Record) error {
	row := store.AuditRow{
		Seq:       record.Seq,
		Entry:     record.Entry,
		Record:    record.Signed.Record,
		Signature: record.Signed.Signature,
	}
	index := store.AuditIndex{Subject: record.Subject, Actor: record.By, At: record.When()}
	index.Image, _ = record.Detail["image"].(string)
	index.Client, _ = record.Detail["user"].(string)
	return tx.InsertAuditRow(ctx, row, index)
}

// Read visits the records that a filter picks, and checks each one's signature first.
// The records of a distrusted key still count: the chain of later ones holds them in place.
func (l *Log) Read(ctx context.Context, filter Filter, visit func(Record) error) error {
	return l.read(ctx, l.store.Reader, filter, visit)
}

// Records is Read for a few records, which may be read within a transaction.
func (l *Log) Records(ctx context.Context, from store.Reader, filter Filter) ([]Record, error) {
	var records []Record
	err := l.read(ctx, from, filter, func(record Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}

// Unverified is Records without the signatures, which take most of the time. Nothing may be decided by these.
func (l *Log) Unverified(ctx context.Context, filter Filter) ([]Record, error) {
	var records []Record
	err := l.store.EachAuditRow(ctx, filter, func(row store.AuditRow) error {
		var record Record
		if json.Unmarshal(row.Record, &record) != nil {
			return refusal.Errorf("audit record %d has been edited: it is not JSON", row.Seq)
		}
		records = append(records, record)
		return nil
	})
	return records, err
}

func (l *Log) read(ctx context.Context, from store.Reader, filter Filter, visit func(Record) error) error {
	verifiers := l.keys.AllVerifiers() // in the order in which their keys were used
	newestKey := 0
	return from.EachAuditRow(ctx, filter, func(row store.AuditRow) error {
		signed := Signed{Record: row.Record, Signature: row.Signature}
		record, key, ok := signed.Open(verifiers)
		switch {
		case !ok:
			return refusal.Errorf("audit record %d has been edited: its signature does not match", row.Seq)
		case key < newestKey && !filter.NewestFirst:
			return refusal.Errorf("audit record %d was signed by a key that had been replaced", row.Seq)
		case record.Seq != row.Seq || record.Entry != row.Entry:
			return refusal.Errorf("audit record %d has been moved: it was written as record %d of entry %d",
				row.Seq, record.Seq, record.Entry)
		case record.Entry != 0 && (record.Subject != row.Subject || record.Text("image") != row.Image):
			return refusal.Errorf("audit record %d has been moved: it was written of %s", row.Seq, record.Subject)
		case filter.Kind != "" && record.Kind != filter.Kind:
			return nil // its detail only looked like that kind
		}
		newestKey = max(newestKey, key)
		return visit(record)
	})
}

// Verify checks the whole chain, and that it still holds the log's own checkpoints and each saved one.
// It returns the log's length.
func (l *Log) Verify(ctx context.Context, saved ...[]byte) (int64, error) {
	checkpoints, err := parseCheckpoints(saved)
	if err != nil {
		return 0, err
	}
	length, err := l.VerifyIn(ctx, l.store.Reader)
	if err != nil {
		return length, err
	}
	for _, checkpoint := range checkpoints {
		if err := checkpoint.check(ctx, l.store.Reader, l.keys.AllVerifiers()); err != nil {
			return length, err
		}
	}
	return length, nil
}

// VerifyIn is Verify with no saved checkpoints, and may be called within a transaction.
func (l *Log) VerifyIn(ctx context.Context, from store.Reader) (int64, error) {
	length, err := l.verifyChain(ctx, from)
	if err != nil {
		return length, err
	}
	return length, l.CheckNotRolledBack(ctx, from)
}

func (l *Log) verifyChain(ctx context.Context, from store.Reader) (int64, error) {
	var length int64
	previous := ""
	err := l.read(ctx, from, Filter{}, func(record Record) error {
		length++
		if record.Seq != length {
			return refusal.Errorf("audit record %d has been removed: the next is %d", length, record.Seq)
		}
		if record.Previous != previous {
			return refusal.Errorf("audit record %d does not follow record %d: the log was cut there and written on",
				length, length-1)
		}
		previous = record.Digest()
		return nil
	})
	return length, err
}
