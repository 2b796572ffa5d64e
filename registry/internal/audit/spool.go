package audit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

const (
	maxSpoolRecords = 500
	maxSpoolBytes   = 2 << 20
)

// Spool is a stretch of a gateway's own audit log, on its way to the service.
type Spool struct {
	Key     string   `json:"key"` // the gateway's, in PEM
	Records []Signed `json:"records"`
}

// gatewayKinds are the only kinds of event that are taken from a gateway.
// So it cannot put a decision into the service's log.
var gatewayKinds = []string{
	"run", "run-end", "run-refused", "call", "egress", "violation", "redacted", "quarantined",
	"sandbox-start", "sandbox-end", "rule", "flow", "account",
}

// Upload gives send the records that the service lacks, a spool at a time.
// send returns the number of the last record that the service has.
func (l *Log) Upload(ctx context.Context, send func(Spool) (int64, error)) error {
	ring, err := l.keys.Ring()
	if err != nil {
		return err
	}
	for {
		// The first spool is empty, and only asks how far the service has got.
		spool := Spool{Key: ring.Present().Public, Records: []Signed{}}
		next := l.nextToUpload.Load()
		if next != 0 {
			spool.Records, err = l.spoolFrom(ctx, next)
			if err != nil || len(spool.Records) == 0 {
				return err
			}
		}
		last, err := send(spool)
		if err != nil {
			return err
		}
		l.nextToUpload.Store(last + 1)
		if last+1 == next {
			return errors.New("the service took none of the records")
		}
	}
}

// spoolFrom returns as many records as fit in a spool, starting at a number. The first fits however large it is.
func (l *Log) spoolFrom(ctx context.Context, first int64) ([]Signed, error) {
	var records []Signed
	size := 0
	err := l.Read(ctx, Filter{After: first - 1, Limit: maxSpoolRecords}, func(record Record) error {
		size += len(record.Signed.Record)
		if size < maxSpoolBytes || len(records) == 0 {
			records = append(records, record.Signed)
		}
		return nil
	})
	return records, err
}

// Countersign adds a gateway's records to the log as an actor's, each only once.
// It returns the number of the last of the gateway's records that it has.
func (l *Log) Countersign(ctx context.Context, actor string, spool Spool) (int64, error) {
	key, records, err := spool.open()
	if err != nil {
		return 0, err
	}
	ownKeys, _ := l.keys.Keys()
	writesToThisLog := slices.ContainsFunc(ownKeys, func(own keys.Key) bool { return own.ID == key.ID })
	var last int64
	err = l.store.InTransaction(ctx, func(tx *store.Tx) error {
		var err error
		if writesToThisLog {
			last, err = tx.LastAuditSeq(ctx)
		} else {
			last, err = l.takeIn(ctx, tx, actor, key.ID, records)
		}
		return err
	})
	return last, err
}

// open returns the gateway's key, and the records if that key signed them all.
func (s Spool) open() (keys.Key, []Record, error) {
	key, err := keys.Parse(s.Key)
	if err != nil || len(s.Records) > maxSpoolRecords {
		const form = "a spool is a public key in PEM, and at most %d records"
		return keys.Key{}, nil, refusal.Mistakef(form, maxSpoolRecords)
	}
	var records []Record
	for _, signed := range s.Records {
		record, _, ok := signed.Open(keys.Verifiers(key))
		if !ok {
			return keys.Key{}, nil, refusal.Errorf("a record was not signed by the gateway's key")
		}
		records = append(records, record)
	}
	return key, records, nil
}

// takeIn appends those of a gateway's records that are new, and returns the number of the last that it has.
func (l *Log) takeIn(ctx context.Context, tx *store.Tx, actor, keyID string, records []Record) (int64, error) {
	last, err := tx.GatewayPosition(ctx, keyID)
	if err != nil {
		return 0, err
	}
	var events []Event
	for _, record := range records {
		if record.Seq > last && slices.Contains(gatewayKinds, record.Kind) {
			events = append(events, gatewayEvent(record, keyID, record.Seq-last-1))
		}
		last = max(last, record.Seq)
	}
	if _, err := l.Append(ctx, tx, actor, events...); err != nil {
		return 0, err
	}
	return last, tx.SetGatewayPosition(ctx, actor, keyID, last)
}

// gatewayEvent repeats a gateway's record, and says where it came from and how many before it never arrived.
// It names no entry, since an entry's records decide whether it may run.
func gatewayEvent(record Record, keyID string, skipped int64) Event {
	detail := map[string]any{}
	maps.Copy(detail, record.Detail)
	detail["gateway"] = map[string]any{
		"key":     keyID,
		"seq":     record.Seq,
		"by":      record.By,
		"hash":    record.Digest(),
		"skipped": skipped,
	}
	return Event{Kind: record.Kind, Subject: record.Subject, Run: record.Run, At: record.When(), Detail: detail}
}
