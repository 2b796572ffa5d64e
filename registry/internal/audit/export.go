package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/sqldb"
)

const exportSchema = "vet.audit-export/v1"

// Filter picks records. What is left empty does not narrow it.
type Filter struct {
	Server string    `json:"server,omitempty"`
	Image  string    `json:"image,omitempty"` // a digest, or the start of one
	User   string    `json:"user,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`

	Entry, After, Before int64 `json:"-"`
	Limit                int   `json:"-"`
	NewestFirst          bool  `json:"-"`
}

func (f Filter) query() (string, []any) {
	var where sqldb.Where
	where.If(f.Entry != 0, "entry != 0 AND entry = ?", f.Entry)
	where.If(f.Server != "", "subject = ?", f.Server)
	where.If(f.Image != "", `image LIKE ? ESCAPE '\'`, sqldb.Literal(f.Image)+"%")
	where.If(f.User != "", "(actor = ? OR client = ?)", f.User, f.User)
	where.If(!f.Since.IsZero(), "at >= ?", f.Since.Unix())
	where.If(!f.Until.IsZero(), "at < ?", f.Until.Unix())
	where.If(f.After != 0, "seq > ?", f.After)
	where.If(f.Before != 0, "seq < ?", f.Before)
	query := "SELECT seq, entry, record, signature FROM audit WHERE " + where.String() + " ORDER BY seq"
	if f.NewestFirst {
		query += " DESC"
	}
	if f.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", f.Limit)
	}
	return query, where.Args
}

// Signed is a record as it was signed.
type Signed struct {
	Record    json.RawMessage `json:"record"`
	Signature []byte          `json:"signature"`
}

// Open returns the record, and which of some keys signed it.
func (s Signed) Open(verifiers []signature.Verifier) (record Record, key int, ok bool) {
	key = signedBy(verifiers, s.Signature, s.Record)
	ok = key >= 0 && json.Unmarshal(s.Record, &record) == nil
	record.Signed = s
	return record, key, ok
}

func signedBy(verifiers []signature.Verifier, signed, message []byte) (key int) {
	for key = len(verifiers) - 1; key >= 0; key-- {
		if verifiers[key].VerifySignature(bytes.NewReader(signed), bytes.NewReader(message)) == nil {
			break
		}
	}
	return key
}

// closing ends an export. A filter leaves gaps in the chain, so this vouches that nothing is missing.
type closing struct {
	Schema  string    `json:"schema"`
	Time    time.Time `json:"time"`
	Filter  Filter    `json:"filter"`
	Records int64     `json:"records"`
	Hash    string    `json:"hash"`
}

// Export writes the records that a filter picks, one on each line, and then a signed closing.
func Export(ctx context.Context, db sqldb.Querier, signer signature.Signer, verifiers []signature.Verifier, filter Filter, out io.Writer) error {
	sum, last := sha256.New(), closing{Schema: exportSchema, Time: time.Now().UTC(), Filter: filter}
	err := Read(ctx, db, verifiers, filter, func(record Record) error {
		last.Records++
		sum.Write(record.Signed.Record)
		return json.NewEncoder(out).Encode(record.Signed)
	})
	if err != nil {
		return err
	}
	last.Hash = fmt.Sprintf("sha256:%x", sum.Sum(nil))
	var line Signed
	line.Record, _ = json.Marshal(last)
	if line.Signature, err = signer.SignMessage(bytes.NewReader(line.Record)); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(line)
}

// ReadExport visits an export's records. It fails, at the end, unless one of some keys vouches for exactly those.
func ReadExport(in io.Reader, verifiers []signature.Verifier, visit func(Record) error) (count int64, err error) {
	sum, lines := sha256.New(), json.NewDecoder(bufio.NewReader(in))
	for ; ; count++ {
		var line Signed
		var last closing
		var record Record
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return count, broken("the export has been cut off: it has no closing line")
		} else if err != nil || json.Unmarshal(line.Record, &last) != nil || json.Unmarshal(line.Record, &record) != nil {
			return count, broken("line %d of the export is not a signed record", count+1)
		}
		if last.Schema != exportSchema {
			sum.Write(line.Record)
			record.Signed = line
			if err := visit(record); err != nil {
				return count, err
			}
			continue
		}
		switch {
		case signedBy(verifiers, line.Signature, line.Record) < 0:
			return count, broken("the export was not signed by a trusted key")
		case last.Records != count || last.Hash != fmt.Sprintf("sha256:%x", sum.Sum(nil)) || lines.More():
			return count, broken("the export has been changed: records were edited, added, removed or moved")
		}
		return count, nil
	}
}
