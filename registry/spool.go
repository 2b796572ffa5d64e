package registry

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
)

const spoolBatch = 500

// Spool is a stretch of a gateway's own audit log, on its way to the service.
type Spool struct {
	Key     string         `json:"key"` // the gateway's, in PEM
	Records []audit.Signed `json:"records"`
}

// gatewayKinds are all that a gateway can speak of. It cannot put a decision into the service's log.
var gatewayKinds = []string{"run", "run-end", "run-refused", "call", "egress", "violation", "redacted", "quarantined", "sandbox-start", "sandbox-end"}

// Upload gives send the records that the service lacks. send returns the number of the last that it has.
func (r *Registry) Upload(ctx context.Context, send func(Spool) (int64, error)) error {
	all, err := r.Keys()
	if err != nil {
		return err
	}
	for {
		spool, at := Spool{Key: all[len(all)-1].Public, Records: []audit.Signed{}}, r.spoolAt.Load()
		if at != 0 { // or it has yet to ask
			size := 0
			err = r.ReadLog(ctx, Filter{After: at - 1, Limit: spoolBatch}, func(record Record) error {
				if size += len(record.Signed.Record); size < 2<<20 || len(spool.Records) == 0 {
					spool.Records = append(spool.Records, record.Signed)
				}
				return nil
			})
			if err != nil || len(spool.Records) == 0 {
				return err
			}
		}
		last, err := send(spool)
		if err != nil {
			return err
		} else if r.spoolAt.Store(last + 1); at == last+1 {
			return errors.New("the service took none of the records")
		}
	}
}

// Countersign adds a gateway's records to the log, as the actor's, each once. It returns the number of the last that it has.
func (r *Registry) Countersign(ctx context.Context, spool Spool) (last int64, err error) {
	key, err := keys.Parse(spool.Key)
	if err != nil || len(spool.Records) > spoolBatch {
		return 0, mistake("a spool is a public key in PEM, and at most %d records", spoolBatch)
	}
	own, _ := r.Keys()
	var records []Record
	for _, signed := range spool.Records {
		record, _, ok := signed.Open(keys.Verifiers([]Key{key}, true))
		if !ok {
			return 0, refuse("a record was not signed by the gateway's key")
		}
		records = append(records, record)
	}
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if slices.ContainsFunc(own, func(k Key) bool { return k.ID == key.ID }) { // it writes to this very log
			return tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM audit").Scan(&last)
		}
		if err := tx.QueryRowContext(ctx, "SELECT seq FROM gateways WHERE actor = ? AND key = ?", r.actor, key.ID).Scan(&last); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		var events []Event
		for _, record := range records {
			if record.Seq > last && slices.Contains(gatewayKinds, record.Kind) {
				detail := map[string]any{}
				maps.Copy(detail, record.Detail)
				detail["gateway"] = map[string]any{"key": key.ID, "seq": record.Seq, "by": record.By, "hash": record.Digest(), "skipped": record.Seq - last - 1}
				events = append(events, Event{Kind: record.Kind, Subject: record.Subject, Run: record.Run, At: record.When(), Detail: detail})
			}
			last = max(last, record.Seq)
		}
		if _, err := r.append(ctx, tx, events...); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO gateways VALUES (?, ?, ?) ON CONFLICT (actor, key) DO UPDATE SET seq = excluded.seq", r.actor, key.ID, last)
		return err
	})
	return last, err
}
