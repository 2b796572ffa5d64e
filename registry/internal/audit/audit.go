// Package audit is a log in which each record is signed and names the hash of
// the one before, so that none can be edited, removed or moved unnoticed.
package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/registry/internal/database"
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
	Detail  map[string]any `json:"detail,omitempty"`
}

// Record is an Event at its place in the log.
type Record struct {
	Schema   string    `json:"schema"`
	Seq      int64     `json:"seq"`
	Time     time.Time `json:"time"`
	Previous string    `json:"previous"`
	Event
}

// Broken is the error for a log that does not verify.
type Broken string

func (b Broken) Error() string { return string(b) }

func broken(format string, values ...any) error { return Broken(fmt.Sprintf(format, values...)) }

func hash(record []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(record)) }

func head(ctx context.Context, db database.Querier) (seq int64, digest string, err error) {
	var record []byte
	err = db.QueryRowContext(ctx, "SELECT seq, record FROM audit ORDER BY seq DESC LIMIT 1").Scan(&seq, &record)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, "", nil
	}
	return seq, hash(record), err
}

// Append adds events within the caller's transaction, and returns the last one's number.
func Append(ctx context.Context, tx database.Querier, signer signature.Signer, events ...Event) (int64, error) {
	seq, previous, err := head(ctx, tx)
	if err != nil {
		return 0, err
	}
	for _, event := range events {
		seq++
		record, err := json.Marshal(Record{recordSchema, seq, time.Now().UTC(), previous, event})
		if err != nil {
			return 0, err
		}
		signed, err := signer.SignMessage(bytes.NewReader(record))
		if err != nil {
			return 0, err
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO audit VALUES (?, ?, ?, ?)", seq, event.Entry, string(record), signed); err != nil {
			return 0, err
		}
		previous = hash(record)
	}
	return seq, nil
}

// Read visits the records in order, or only those about one entry, checking each one's signature.
func Read(ctx context.Context, db database.Querier, verifier signature.Verifier, entry int64, visit func(record Record, digest string) error) error {
	query, arguments := "SELECT seq, entry, record, signature FROM audit ORDER BY seq", []any{}
	if entry != 0 {
		query, arguments = "SELECT seq, entry, record, signature FROM audit WHERE entry != 0 AND entry = ? ORDER BY seq", []any{entry}
	}
	return database.Each(ctx, db, func(rows *sql.Rows) error {
		var seq, filedUnder int64
		var raw, signed []byte
		var record Record
		if err := rows.Scan(&seq, &filedUnder, &raw, &signed); err != nil {
			return err
		}
		switch {
		case verifier.VerifySignature(bytes.NewReader(signed), bytes.NewReader(raw)) != nil || json.Unmarshal(raw, &record) != nil:
			return broken("audit record %d has been edited: its signature does not match", seq)
		case record.Seq != seq || record.Entry != filedUnder:
			return broken("audit record %d has been moved: it was written as record %d of entry %d", seq, record.Seq, record.Entry)
		}
		return visit(record, hash(raw))
	}, query, arguments...)
}

// Verify checks the whole chain, and that it still holds each checkpoint. It returns its length.
func Verify(ctx context.Context, db database.Querier, verifier signature.Verifier, checkpoints []Checkpoint) (length int64, err error) {
	previous := ""
	err = Read(ctx, db, verifier, 0, func(record Record, digest string) error {
		if length++; record.Seq != length {
			return broken("audit record %d has been removed: the next is %d", length, record.Seq)
		}
		if record.Previous != previous {
			return broken("audit record %d does not follow record %d: the log was cut there and written on", length, length-1)
		}
		previous = digest
		return nil
	})
	for _, checkpoint := range checkpoints {
		if err == nil {
			err = checkpoint.Holds(ctx, db, verifier)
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

func (c Checkpoint) signedPart() *bytes.Reader {
	return bytes.NewReader(fmt.Appendln(nil, c.Schema, c.Seq, c.Hash))
}

// NewCheckpoint notes the log as it stands.
func NewCheckpoint(ctx context.Context, db database.Querier, signer signature.Signer) (c Checkpoint, err error) {
	c.Schema = checkpointSchema
	if c.Seq, c.Hash, err = head(ctx, db); err == nil {
		c.Signature, err = signer.SignMessage(c.signedPart())
	}
	return c, err
}

// Holds checks that the log still has the record that the checkpoint notes.
func (c Checkpoint) Holds(ctx context.Context, db database.Querier, verifier signature.Verifier) error {
	if c.Schema != checkpointSchema || verifier.VerifySignature(bytes.NewReader(c.Signature), c.signedPart()) != nil {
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
