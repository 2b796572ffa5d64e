package store_test

import (
	"crypto/rand"
	"errors"
	"testing"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

// fixture is a store into which entries are put with no log and no signature.
type fixture struct {
	*store.Store
	t   *testing.T
	seq int64
}

func newFixture(t *testing.T) *fixture { return &fixture{Store: storetest.Open(t), t: t} }

func (f *fixture) write(work func(*store.Tx) error) {
	f.t.Helper()
	storetest.OK(f.t, f.InTransaction(f.t.Context(), work))
}

func (f *fixture) add(name, version, image string, status reports.Status) store.Entry {
	report := &reports.Report{
		Name:     name,
		Version:  version,
		Source:   "npm:" + name,
		Digests:  reports.Digests{Image: image, Source: "source " + version, Surface: "surface"},
		Findings: []reports.Finding{{ID: "f1"}, {ID: "f2"}},
		Contents: reports.Contents{Dependencies: []reports.Package{{Name: "Left_Pad", Version: version}}},
	}
	added := store.NewEntry{Report: report, Image: image, Run: rand.Text(), Keys: []string{"server " + name}}
	var e store.Entry
	f.write(func(tx *store.Tx) error {
		e = storetest.Must(tx.Insert(f.t.Context(), added))
		return nil
	})
	f.set(e, status, false)
	return e
}

func (f *fixture) set(e store.Entry, status reports.Status, byPerson bool) {
	f.seq++
	state := store.State{Status: status, DecidedSeq: f.seq, ByPerson: byPerson}
	if status == reports.Approved || status == reports.Revoked {
		state.SignedSeq = f.seq
	}
	f.write(func(tx *store.Tx) error { return tx.SetState(f.t.Context(), e, state) })
}

func ids(entries []store.Entry, err error) []int64 {
	var ids []int64
	for _, e := range storetest.Must(entries, err) {
		ids = append(ids, e.ID)
	}
	return ids
}

func TestFindingEntries(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	f.add("notes", "1.0", "sha256:a", reports.Approved)
	f.add("notes", "2.0", "sha256:b", reports.Approved)
	f.add("notes", "2.0", "sha256:b", reports.Held)
	f.add("@acme/wiki", "1.0", "sha256:c", reports.Rejected)

	for _, c := range []struct {
		query store.Query
		want  string
	}{
		{store.Query{}, "[4 2 1]"},
		{store.Query{Status: reports.Held}, "[3]"},
		{store.Query{InUse: true}, "[2]"},
		{store.Query{Status: reports.Approved, OnePerVersion: true}, "[2 1]"},
		{store.Query{Text: "WIKI"}, "[4]"},
		{store.Query{Text: "w_ki"}, "[]"},
		{store.Query{Package: "left.pad@1.0"}, "[4 1]"},
		{store.Query{Package: "@acme/wiki"}, "[4]"},
		{store.Query{Repository: "servers/notes", Version: "1.0"}, "[1]"},
		{store.Query{Offset: 2, Limit: 5}, "[1]"},
	} {
		storetest.Equal(t, ids(f.List(ctx, c.query)), c.want)
	}
	storetest.Equal(t, storetest.Must(f.Find(ctx, "notes")).ID, "3")
	storetest.Equal(t, storetest.Must(f.FindSigned(ctx, "notes")).ID, "2")
	storetest.Equal(t, storetest.Must(f.Find(ctx, "#4")).Name, "@acme/wiki")
	for reference, words := range map[string]string{
		"#9":   "no such entry: #9",
		"4":    `no such entry: "4"`,
		"wiki": `(did you mean "@acme/wiki"?)`,
	} {
		_, err := f.Find(ctx, reference)
		storetest.Fails(t, err, words)
	}
	e, found, err := f.WithSource(ctx, "notes", reports.Digests{Source: "source 2.0"})
	storetest.Equal(t, []any{e.ID, found, err}, "[2 true <nil>]")
	e, found, err = f.WithSource(ctx, "notes", reports.Digests{Source: "source 2.0", Surface: "another"})
	storetest.Equal(t, []any{e.ID, found, err}, "[0 false <nil>]")

	resembling := storetest.Must(f.Resembling(ctx, "other", []string{"server notes", "server @acme/wiki"}))
	storetest.Equal(t, []any{len(resembling), resembling[0].Version}, "[1 2.0]")
	storetest.Equal(t, storetest.Must(f.Resembling(ctx, "notes", []string{"server notes"})), "[]")
}

func TestOnlyAPersonsApprovalOutranksARejection(t *testing.T) {
	f := newFixture(t)
	f.add("notes", "1.0", "sha256:a", reports.Rejected)
	alias := f.add("alias", "1.0", "sha256:a", reports.Approved)
	ruling, _, err := f.LastRuling(t.Context(), "sha256:a")
	storetest.Equal(t, []any{ruling.Name, err}, "[notes <nil>]")
	f.set(alias, reports.Approved, true)
	ruling, _, err = f.LastRuling(t.Context(), "sha256:a")
	storetest.Equal(t, []any{ruling.Name, err}, "[alias <nil>]")
}

func TestOnlyARecentInterruptedRescanOfTheSameSelectionIsResumed(t *testing.T) {
	f := newFixture(t)
	begin := func(selection string) int64 { return storetest.Must(f.BeginRescan(t.Context(), selection)) }
	storetest.Equal(t, []int64{begin("all"), begin("all"), begin("notes"), begin("all")}, "[1 1 2 3]")
	storetest.OK(t, f.FinishRescan(t.Context(), 3))
	storetest.Equal(t, begin("all"), "4")
	storetest.Exec(t, f.Store, "UPDATE rescans SET started = started - 21 * 3600")
	storetest.Equal(t, begin("all"), "5")
}

func TestAnEntryThatWasNotCheckedInFullStaysOverdue(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	checked := f.add("notes", "1.0", "sha256:a", reports.Approved)
	failed := f.add("wiki", "1.0", "sha256:b", reports.Approved)
	storetest.Exec(t, f.Store, "UPDATE entries SET checked_at = '2001'")
	f.write(func(tx *store.Tx) error {
		return errors.Join(
			tx.PutRescanResult(ctx, 1, checked, reports.RescanResult{Status: reports.Unchanged}),
			tx.PutRescanResult(ctx, 1, failed, reports.RescanResult{Status: reports.Failed, Errors: []string{"no"}}),
		)
	})
	storetest.Equal(t, storetest.Must(f.Count(ctx, "2002")).Vetted, "1")
	storetest.Equal(t, storetest.Must(f.Find(ctx, "wiki")).CheckedAt, "2001")
	notable := storetest.Must(f.PastResults(ctx, "", 10))
	storetest.Equal(t, []any{len(notable), notable[0].Entry}, "[1 2]")
}

func TestAnAlertIsQueuedOnce(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	storetest.OK(t, f.QueueAlerts(ctx, []alert.Alert{{Key: "a", Body: "first"}, {Key: "b", Body: "second"}}))
	storetest.OK(t, f.MarkAlertSent(ctx, "a"))
	storetest.OK(t, f.QueueAlerts(ctx, []alert.Alert{{Key: "a", Body: "again"}, {Key: "b", Body: "again"}}))
	storetest.Equal(t, storetest.Must(f.WaitingAlerts(ctx)), "[{b second}]")
}
