package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

const checkpointSchema = "vet.checkpoint/v1"

// Checkpoint is a signed note of the log's last record. Kept elsewhere, it shows if the log's end is cut off.
type Checkpoint struct {
	Schema    string `json:"schema"`
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
	Signature []byte `json:"signature"`
}

func (c Checkpoint) signedPart() []byte { return fmt.Appendln(nil, c.Schema, c.Seq, c.Hash) }

// check returns an error unless the log still has the record that the checkpoint notes.
func (c Checkpoint) check(ctx context.Context, in store.Reader, verifiers []signature.Verifier) error {
	if c.Schema != checkpointSchema || signedBy(verifiers, c.Signature, c.signedPart()) < 0 {
		return refusal.Errorf("the checkpoint was not signed by this registry's key")
	}
	if c.Seq == 0 { // the log was empty
		return nil
	}
	record, found, err := in.AuditRecord(ctx, c.Seq)
	switch {
	case err != nil:
		return err
	case !found:
		return refusal.Errorf("the audit log has been truncated: a checkpoint saw record %d, which is gone", c.Seq)
	case blobs.Digest(record) != c.Hash:
		return refusal.Errorf("the audit log has been truncated and written on: "+
			"record %d is not the one that a checkpoint saw", c.Seq)
	}
	return nil
}

// Checkpoint returns a checkpoint of the log as it stands, as a line of JSON.
func (l *Log) Checkpoint(ctx context.Context) ([]byte, error) {
	if err := l.checkWhatIsThere(ctx); err != nil {
		return nil, err
	}
	return l.checkpoint(ctx, l.store.Reader)
}

func (l *Log) checkpoint(ctx context.Context, from store.Reader) ([]byte, error) {
	signer, err := l.keys.Signer()
	if err != nil {
		return nil, err
	}
	seq, digest, err := head(ctx, from)
	if err != nil {
		return nil, err
	}
	checkpoint := Checkpoint{Schema: checkpointSchema, Seq: seq, Hash: digest}
	checkpoint.Signature, err = signer.SignMessage(bytes.NewReader(checkpoint.signedPart()))
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(checkpoint)
	return append(text, '\n'), err
}

func parseCheckpoints(saved [][]byte) ([]Checkpoint, error) {
	checkpoints := make([]Checkpoint, len(saved))
	for i, text := range saved {
		if err := textfile.DecodeJSON(text, &checkpoints[i]); err != nil {
			return nil, fmt.Errorf("read checkpoint number %d: %w", i+1, err)
		}
	}
	return checkpoints, nil
}
