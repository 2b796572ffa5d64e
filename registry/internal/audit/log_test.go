package audit_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
)

type fixture struct {
	*audit.Log
	t     *testing.T
	store *store.Store
	keys  *keys.Folder
}

func newFixture(t *testing.T) fixture {
	s := storetest.Open(t)
	log, folder := storetest.OpenLog(t, s)
	return fixture{Log: log, t: t, store: s, keys: folder}
}

func (f fixture) exec(statement string) {
	f.t.Helper()
	storetest.Exec(f.t, f.store, statement)
}

// allowEdits removes the database's own guard, as anyone who has its file can.
func (f fixture) allowEdits() {
	f.exec("DROP TRIGGER audit_is_not_edited; DROP TRIGGER audit_is_not_cut")
}

// add records an event of each kind, as ann's.
func (f fixture) add(kinds ...string) {
	f.t.Helper()
	var events []audit.Event
	for _, kind := range kinds {
		events = append(events, audit.Event{Kind: kind, Entry: 7, By: "someone else"})
	}
	storetest.OK(f.t, f.Add(f.t.Context(), "ann", events...))
}

func (f fixture) records() []audit.Record {
	f.t.Helper()
	var records []audit.Record
	storetest.OK(f.t, f.Read(f.t.Context(), audit.Filter{}, func(record audit.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

func (f fixture) verify() error {
	_, err := f.Verify(f.t.Context())
	return err
}

func TestADamagedLastRowNeitherStopsTheLogNorGetsItANewKey(t *testing.T) {
	f := newFixture(t)
	f.add("held")
	f.allowEdits()
	f.exec("UPDATE audit SET entry = 'x'")
	_, err := audit.Open(t.Context(), f.store, &keys.Folder{Dir: t.TempDir() + "/keys"}, nil)
	storetest.Fails(t, err, "restore the keys folder")
	f.add("revoked")
}

func TestEachKindOfTamperingIsNamed(t *testing.T) {
	f := newFixture(t)
	f.add("held", "rejected", "call")
	f.allowEdits()
	f.exec("CREATE TABLE sound AS SELECT * FROM audit")
	for change, words := range map[string]string{
		"UPDATE audit SET record = replace(record, 'rejected', 'approved')": "record 2 has been edited",
		"UPDATE audit SET entry = 8 WHERE seq = 2":                          "record 2 has been moved",
		"DELETE FROM audit WHERE seq = 2":                                   "record 2 has been removed",
	} {
		storetest.OK(t, f.verify())
		f.exec(change)
		storetest.Refused(t, f.verify(), words)
		f.exec("DELETE FROM audit; INSERT INTO audit SELECT * FROM sound")
	}
	f.exec("DELETE FROM audit WHERE seq > 1")
	f.add("approved")
	f.exec("INSERT INTO audit SELECT * FROM sound WHERE seq = 3")
	storetest.Refused(t, f.verify(), "record 3 does not follow record 2")
}

func TestACheckpointThatNoLongerHoldsIsKept(t *testing.T) {
	f := newFixture(t)
	f.add("approved", "revoked")
	storetest.OK(t, f.SaveCheckpoint(t.Context()))
	f.allowEdits()
	f.exec("DELETE FROM audit WHERE seq = 2")
	storetest.Refused(t, f.verify(), "record 2, which is gone")
	storetest.Refused(t, f.Add(t.Context(), "ann", audit.Event{Kind: "call"}), "vet audit recover")
	storetest.OK(t, f.SaveCheckpoint(t.Context()))
	storetest.Refused(t, f.verify(), "record 2, which is gone")
}

func TestAReplacedKeyCannotWriteOn(t *testing.T) {
	f := newFixture(t)
	f.add("call")
	stolen := &keys.Folder{Dir: t.TempDir()}
	storetest.OK(t, os.CopyFS(stolen.Dir, os.DirFS(f.keys.Dir)))
	storetest.Must(f.keys.Rotate(""))
	f.add("key-rotated")
	storetest.OK(t, f.verify())

	withOldKey := storetest.Must(audit.Open(t.Context(), f.store, stolen, nil))
	storetest.OK(t, withOldKey.Add(t.Context(), "eve", audit.Event{Kind: "approved"}))
	storetest.Refused(t, f.verify(), "record 3 was signed by a key that had been replaced")
}

func TestALogWithRecordsGetsNoNewKey(t *testing.T) {
	f := newFixture(t)
	f.add("call")
	_, err := audit.Open(t.Context(), f.store, &keys.Folder{Dir: t.TempDir()}, nil)
	storetest.Fails(t, err, "restore the keys folder")
}

func TestTheWatcherHearsOnlyOfWhatWasCommitted(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	var heard []string
	log := storetest.Must(audit.Open(ctx, f.store, f.keys, func(record audit.Record) {
		heard = append(heard, record.Kind+" by "+record.By)
	}))
	err := f.store.InTransaction(ctx, func(tx *store.Tx) error {
		storetest.Must(log.Append(ctx, tx, "ann", audit.Event{Kind: "lost"}))
		return errors.New("it failed")
	})
	storetest.Fails(t, err, "it failed")
	storetest.OK(t, log.Add(ctx, "ann", audit.Event{Kind: "first", By: "bob"}, audit.Event{Kind: "second"}))
	storetest.Equal(t, heard, "[first by ann second by ann]")
}

func TestAnExportIsReadOnlyWholeAndWithItsKey(t *testing.T) {
	f := newFixture(t)
	f.add("held", "approved")
	var out strings.Builder
	storetest.OK(t, f.Export(t.Context(), audit.Filter{}, &out))
	whole := out.String()
	read := func(text string, folder *keys.Folder) (int64, error) {
		trusted := []string{storetest.Must(folder.Ring()).Present().Public}
		return audit.ReadExport(strings.NewReader(text), trusted, func(audit.Record) error { return nil })
	}
	storetest.Equal(t, storetest.Must(read(whole, f.keys)), "2")

	lines := strings.SplitAfter(whole, "\n")
	for text, words := range map[string]string{
		lines[0] + lines[1]:          "it has no closing line",
		lines[0] + lines[2]:          "the export has been changed",
		lines[0] + "{}\n" + lines[2]: "line 2 of the export is not a signed record",
	} {
		_, err := read(text, f.keys)
		storetest.Refused(t, err, words)
	}
	stranger := &keys.Folder{Dir: t.TempDir()}
	storetest.OK(t, stranger.Ensure())
	_, err := read(whole, stranger)
	storetest.Refused(t, err, "not signed by a trusted key")
}

func TestAGatewaysRecordsArriveOnceAndDecideNothing(t *testing.T) {
	gateway := newFixture(t)
	service := newFixture(t)
	gateway.add("run", "approved", "call", "call")
	records := gateway.records()
	spool := audit.Spool{
		Key:     storetest.Must(gateway.keys.Ring()).Present().Public,
		Records: []audit.Signed{records[0].Signed, records[1].Signed, records[3].Signed},
	}
	for range 2 {
		storetest.Equal(t, storetest.Must(service.Countersign(t.Context(), "laptop", spool)), "4")
	}
	var got [][]any
	for _, record := range service.records() {
		origin := record.Detail["gateway"].(map[string]any)
		got = append(got, []any{record.Kind, record.By, record.Entry, origin["by"], origin["skipped"]})
	}
	storetest.Equal(t, got, "[[run laptop 0 ann 0] [call laptop 0 ann 1]]")

	storetest.Equal(t, storetest.Must(gateway.Countersign(t.Context(), "itself", spool)), "4")
	storetest.Equal(t, len(gateway.records()), "4")

	spool.Records = slices.Repeat(spool.Records[:1], 501)
	_, err := service.Countersign(t.Context(), "laptop", spool)
	storetest.Fails(t, err, "at most 500 records")
}

func TestWhatAGatewayStoppedReachesTheService(t *testing.T) {
	kinds := []string{"run-refused", "egress", "violation", "rule", "flow", "quarantined"}
	gateway := newFixture(t)
	gateway.add(kinds...)
	spool := audit.Spool{Key: storetest.Must(gateway.keys.Ring()).Present().Public}
	for _, record := range gateway.records() {
		spool.Records = append(spool.Records, record.Signed)
	}
	service := newFixture(t)
	storetest.Must(service.Countersign(t.Context(), "laptop", spool))
	var arrived []string
	for _, record := range service.records() {
		arrived = append(arrived, record.Kind)
	}
	if !slices.Equal(arrived, kinds) {
		t.Errorf("of %v, only %v arrived", kinds, arrived)
	}
}

func TestUploadAsksFirstAndStopsIfNothingIsTaken(t *testing.T) {
	f := newFixture(t)
	f.add("run", "call", "run-end")
	var sizes []int
	err := f.Upload(t.Context(), func(spool audit.Spool) (int64, error) {
		sizes = append(sizes, len(spool.Records))
		return 1, nil
	})
	storetest.Fails(t, err, "took none of the records")
	storetest.Equal(t, sizes, "[0 2]")
}
