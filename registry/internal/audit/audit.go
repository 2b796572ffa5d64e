// Package audit is a log in which each record is signed and names the hash of
// the one before, so that none can be edited, removed or moved unnoticed.
package audit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
)

// The stored formats.
const (
	recordSchema     = "vet.audit/v1"
	checkpointSchema = "vet.checkpoint/v1"
)

// Event is something worth a record.
type Event struct {
	Kind    string         `json:"kind"`
	Subject string         `json:"subject"`
	By      string         `json:"by"`
	Entry   int64          `json:"entry,omitempty"`
	Run     string         `json:"run,omitempty"` // the vetting, or the gateway's session, that it is a part of
	At      time.Time      `json:"at,omitzero"`   // when it happened, if that was before it was recorded
	Detail  map[string]any `json:"detail,omitempty"`
}

// Record is an Event at its place in the log.
type Record struct {
	Schema   string    `json:"schema"`
	Seq      int64     `json:"seq"`
	Time     time.Time `json:"time"`
	Previous string    `json:"previous"`
	Event
	Signed Signed `json:"-"`
}

// Digest is what the next record names.
func (r Record) Digest() string { return hash(r.Signed.Record) }

// When is the time of the event itself.
func (r Record) When() time.Time { return cmp.Or(r.At, r.Time) }

// Broken is the error for a log that does not verify.
type Broken string

func (b Broken) Error() string { return string(b) }

func broken(format string, values ...any) error { return Broken(fmt.Sprintf(format, values...)) }

func hash(record []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(record)) }

func head(ctx context.Context, db sqldb.Querier) (seq int64, digest string, err error) {
	var record []byte
	err = db.QueryRowContext(ctx, "SELECT seq, record FROM audit ORDER BY seq DESC LIMIT 1").Scan(&seq, &record)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, "", nil
	}
	return seq, hash(record), err
}

// Append adds events within the caller's transaction, and returns their records.
func Append(ctx context.Context, tx sqldb.Querier, signer signature.Signer, events ...Event) (records []Record, err error) {
	seq, previous, err := head(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		seq++
		r := Record{Schema: recordSchema, Seq: seq, Time: time.Now().UTC(), Previous: previous, Event: event}
		if r.Signed.Record, err = json.Marshal(r); err != nil {
			return nil, err
		}
		if r.Signed.Signature, err = signer.SignMessage(bytes.NewReader(r.Signed.Record)); err != nil {
			return nil, err
		}
		image, _ := r.Detail["image"].(string)
		client, _ := r.Detail["user"].(string)
		if _, err := tx.ExecContext(ctx, "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			seq, r.Entry, safetext.Clip(r.Subject, 300), image, r.By, safetext.Clip(client, 300), r.When().Unix(), string(r.Signed.Record), r.Signed.Signature); err != nil {
			return nil, err
		}
		previous, records = r.Digest(), append(records, r)
	}
	return records, nil
}

// Read visits the records that a filter picks, checking each one's signature. The verifiers are in the order of their use.
func Read(ctx context.Context, db sqldb.Querier, verifiers []signature.Verifier, filter Filter, visit func(Record) error) error {
	query, arguments := filter.query()
	newestKey := 0
	return sqldb.Each(ctx, db, func(rows *sql.Rows) error {
		var seq, filedUnder int64
		var raw, signed []byte
		if err := rows.Scan(&seq, &filedUnder, &raw, &signed); err != nil {
			return err
		}
		record, key, ok := Signed{raw, signed}.Open(verifiers)
		switch newestKey = max(newestKey, key); {
		case !ok:
			return broken("audit record %d has been edited: its signature does not match", seq)
		case key < newestKey && !filter.NewestFirst:
			return broken("audit record %d was signed by a key that had been replaced", seq)
		case record.Seq != seq || record.Entry != filedUnder:
			return broken("audit record %d has been moved: it was written as record %d of entry %d", seq, record.Seq, record.Entry)
		}
		return visit(record)
	}, query, arguments...)
}

// Verify checks the whole chain, and that it still holds each checkpoint. It returns its length.
func Verify(ctx context.Context, db sqldb.Querier, verifiers []signature.Verifier, checkpoints []Checkpoint) (length int64, err error) {
	previous := ""
	err = Read(ctx, db, verifiers, Filter{}, func(record Record) error {
		if length++; record.Seq != length {
			return broken("audit record %d has been removed: the next is %d", length, record.Seq)
		}
		if record.Previous != previous {
			return broken("audit record %d does not follow record %d: the log was cut there and written on", length, length-1)
		}
		previous = record.Digest()
		return nil
	})
	for _, checkpoint := range checkpoints {
		if err == nil {
			err = checkpoint.Holds(ctx, db, verifiers)
		}
	}
	return length, err
}

// Checkpoint is a signed note of the log's last record. Kept elsewhere, it shows if the log's end is cut off.
type Checkpoint struct {
	Schema    string `json:"schema"`
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
	Signature []byte `json:"signature"`
}

func (c Checkpoint) signedPart() []byte { return fmt.Appendln(nil, c.Schema, c.Seq, c.Hash) }

// NewCheckpoint notes the log as it stands.
func NewCheckpoint(ctx context.Context, db sqldb.Querier, signer signature.Signer) (c Checkpoint, err error) {
	c.Schema = checkpointSchema
	if c.Seq, c.Hash, err = head(ctx, db); err == nil {
		c.Signature, err = signer.SignMessage(bytes.NewReader(c.signedPart()))
	}
	return c, err
}

// Holds checks that the log still has the record that the checkpoint notes.
func (c Checkpoint) Holds(ctx context.Context, db sqldb.Querier, verifiers []signature.Verifier) error {
	if c.Schema != checkpointSchema || signedBy(verifiers, c.Signature, c.signedPart()) < 0 {
		return broken("the checkpoint was not signed by this registry's key")
	}
	var record []byte
	switch err := db.QueryRowContext(ctx, "SELECT record FROM audit WHERE seq = ?", c.Seq).Scan(&record); {
	case c.Seq == 0:
	case errors.Is(err, sql.ErrNoRows):
		return broken("the audit log has been truncated: a checkpoint saw record %d, which is gone", c.Seq)
	case err != nil:
		return err
	case hash(record) != c.Hash:
		return broken("the audit log has been truncated and written on: record %d is not the one that a checkpoint saw", c.Seq)
	}
	return nil
}
