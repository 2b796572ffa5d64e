package audit

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
)

const exportSchema = "vet.audit-export/v1"

// closing is the last line of an export. A filter leaves holes in the chain, so this vouches that nothing is missing.
type closing struct {
	Schema  string    `json:"schema"`
	Time    time.Time `json:"time"`
	Filter  Filter    `json:"filter"`
	Records int64     `json:"records"`
	Hash    string    `json:"hash"`
}

// runningDigest counts and hashes the records of an export, in their order.
type runningDigest struct {
	records int64
	hash    hash.Hash
}

func (d *runningDigest) add(record Record) {
	d.records++
	d.hash.Write(record.Signed.Record)
}

func (d *runningDigest) sum() string { return fmt.Sprintf("sha256:%x", d.hash.Sum(nil)) }

// Export writes the records that a filter picks, one on each line, and then a signed closing.
func (l *Log) Export(ctx context.Context, filter Filter, out io.Writer) error {
	if err := l.CheckNotRolledBack(ctx, l.store.Reader); err != nil {
		return err
	}
	signer, err := l.keys.Signer()
	if err != nil {
		return err
	}
	started := time.Now().UTC()
	lines := json.NewEncoder(out)
	digest := runningDigest{hash: sha256.New()}
	err = l.Read(ctx, filter, func(record Record) error {
		digest.add(record)
		return lines.Encode(record.Signed)
	})
	if err != nil {
		return err
	}
	last := closing{Schema: exportSchema, Time: started, Filter: filter, Records: digest.records, Hash: digest.sum()}
	signed, err := sign(signer, last)
	if err != nil {
		return err
	}
	return lines.Encode(signed)
}

// ReadExport visits an export's records, and counts them.
// It fails, at the end, unless one of some public keys in PEM vouches for exactly those.
func ReadExport(in io.Reader, trusted []string, visit func(Record) error) (int64, error) {
	verifiers, err := keys.ParseTrusted(trusted)
	if err != nil {
		return 0, err
	}
	lines := json.NewDecoder(bufio.NewReader(in))
	digest := runningDigest{hash: sha256.New()}
	line, err := visitRecords(lines, &digest, visit)
	switch {
	case err != nil:
		return digest.records, err
	case signedBy(verifiers, line.signed.Signature, line.signed.Record) < 0:
		return digest.records, refusal.Errorf("the export was not signed by a trusted key")
	case line.closing.Records != digest.records || line.closing.Hash != digest.sum() || lines.More():
		const changed = "the export has been changed: records were edited, added, removed or moved"
		return digest.records, refusal.Errorf(changed)
	}
	return digest.records, nil
}

// visitRecords visits each record up to the closing line, and returns that line.
func visitRecords(lines *json.Decoder, digest *runningDigest, visit func(Record) error) (exportLine, error) {
	for {
		line, err := readExportLine(lines)
		if errors.Is(err, io.EOF) {
			return exportLine{}, refusal.Errorf("the export has been cut off: it has no closing line")
		}
		if err != nil {
			return exportLine{}, refusal.Errorf("line %d of the export is not a signed record", digest.records+1)
		}
		if line.closing.Schema == exportSchema {
			return line, nil
		}
		if err := visit(line.record); err != nil {
			return exportLine{}, err
		}
		digest.add(line.record)
	}
}

// exportLine is a line of an export, decoded both as a record and as a closing. Its schema says which it is.
type exportLine struct {
	signed  Signed
	record  Record
	closing closing
}

func readExportLine(lines *json.Decoder) (exportLine, error) {
	var line exportLine
	if err := lines.Decode(&line.signed); err != nil {
		return exportLine{}, err
	}
	if err := json.Unmarshal(line.signed.Record, &line.closing); err != nil {
		return exportLine{}, err
	}
	if err := json.Unmarshal(line.signed.Record, &line.record); err != nil {
		return exportLine{}, err
	}
	line.record.Signed = line.signed
	return line, nil
}
