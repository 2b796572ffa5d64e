package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/registry/internal/blobs"
)

const recordSchema = "vet.audit/v1"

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
	Previous string    `json:"previous"` // the digest of the record before it
	Event
	Signed Signed `json:"-"`
}

// Digest is the hash of the record as it was signed. The next record holds it as Previous.
func (r Record) Digest() string { return blobs.Digest(r.Signed.Record) }

// Text returns the string under a key of the record's detail, or "".
func (r Record) Text(key string) string {
	text, _ := r.Detail[key].(string)
	return text
}

// Decode reads the value under a key of the record's detail, and reports whether there was one that fits.
func (r Record) Decode(key string, into any) bool {
	value, isThere := r.Detail[key]
	if !isThere {
		return false
	}
	encoded, err := json.Marshal(value)
	return err == nil && json.Unmarshal(encoded, into) == nil
}

// When is the time of the event itself.
func (r Record) When() time.Time { return cmp.Or(r.At, r.Time) }

// Signed is a record as it was signed.
type Signed struct {
	Record    json.RawMessage `json:"record"`
	Signature []byte          `json:"signature"`
}

// sign encodes a value as JSON, and signs that.
func sign(signer signature.Signer, value any) (Signed, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return Signed{}, err
	}
	signed, err := signer.SignMessage(bytes.NewReader(text))
	if err != nil {
		return Signed{}, err
	}
	return Signed{Record: text, Signature: signed}, nil
}

// Open returns the record, and the index of the verifier whose key signed it. ok is false if none did.
func (s Signed) Open(verifiers []signature.Verifier) (record Record, key int, ok bool) {
	key = signedBy(verifiers, s.Signature, s.Record)
	ok = key >= 0 && json.Unmarshal(s.Record, &record) == nil
	record.Signed = s
	return record, key, ok
}

// signedBy returns the index of the verifier whose key signed a message, or -1. It tries the newest key first.
func signedBy(verifiers []signature.Verifier, signed, message []byte) int {
	for i, verifier := range slices.Backward(verifiers) {
		if verifier.VerifySignature(bytes.NewReader(signed), bytes.NewReader(message)) == nil {
			return i
		}
	}
	return -1
}
