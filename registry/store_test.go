package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// store is a new registry, on one of the two kinds of storage.
type store struct {
	*testing.T
	*registry.Registry
	home    string
	storage registry.Storage
}

func TestEveryStoreBehavesAlike(t *testing.T) {
	suite := map[string]func(*store){
		"decisions": decisions, "search": search, "two approvers": twoApprovers, "once under a race": onceUnderARace, "re-scans and alerts": rescansAndAlerts,
		"keys": rotatedAndDistrusted, "export": export, "spool": spool, "newer format": newerFormat, "submitting again": submittingAgain,
	}
	run := func(t *testing.T, storageFor func(name string) registry.Storage) {
		for name, test := range suite {
			t.Run(name, func(t *testing.T) {
				s := &store{T: t, home: t.TempDir(), storage: storageFor(strings.NewReplacer(" ", "_", "-", "_").Replace(name))}
				s.Registry = must(registry.Open(t.Context(), s.home, "ann", s.storage))
				defer s.Close()
				test(s)
				must(s.VerifyLog(t.Context()))
			})
		}
	}
	t.Run("embedded", func(t *testing.T) { run(t, func(string) registry.Storage { return registry.Storage{} }) })
	t.Run("PostgreSQL", func(t *testing.T) {
		postgres, blobs := testenv.NewPostgres(t), httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
		defer blobs.Close()
		run(t, func(name string) registry.Storage {
			postgres.Run("createdb", name)
			return registry.Storage{Database: postgres.URL("vet", name), Repository: blobs.Listener.Addr().String() + "/" + name}
		})
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *store) ok(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *store) refused(err error, words string) {
	var refusal *registry.Refusal
	if s.Helper(); !errors.As(err, &refusal) || !strings.Contains(err.Error(), words) {
		s.Errorf("want a refusal that says %q, not: %v", words, err)
	}
}

func (s *store) equal(got any, want string) {
	if s.Helper(); fmt.Sprint(got) != want {
		s.Errorf("got %v, want %s", got, want)
	}
}

func (s *store) add(name, version string, verdict reports.Verdict) registry.Entry {
	id := must(s.Add(s.Context(), testenv.Submission(s.T, name, version), testenv.Verdict(verdict)))
	return must(s.Find(s.Context(), fmt.Sprint("#", id)))
}

func (s *store) admit(name string) error {
	_, err := s.Admit(s.Context(), name)
	return err
}

func (s *store) list(q registry.Query) (labels []string) {
	for _, e := range must(s.List(s.Context(), q)) {
		labels = append(labels, e.Name+"@"+e.Version)
	}
	return labels
}

func terms(hosts ...string) registry.Terms {
	return registry.Terms{Rights: reports.Permissions{Network: hosts}, Reason: "reviewed", Blocking: func([]reports.Finding) []reports.Finding { return nil }}
}

func decisions(s *store) {
	ctx := s.Context()
	s.add("notes", "1.0", reports.Pass)
	held := s.add("notes", "2.0", reports.Review)
	s.refused(s.admit("notes@2.0"), "held for review")
	for range 2 {
		s.equal(len(must(s.Waive(ctx, held, "needs-network", "known", time.Now().Add(time.Hour)))), "1")
	}
	must(s.As("bob").Approve(ctx, held, terms("notes.test:443")))
	if s.storage.Repository != "" { // what is on this machine is only a copy
		s.ok(os.RemoveAll(filepath.Join(s.home, "oci")))
	}
	approval := must(s.Verify(ctx, must(s.FindSigned(ctx, "notes"))))
	s.equal([]any{approval.Version, approval.By, approval.Permissions.Network}, "[2.0 bob [notes.test:443]]")
	s.ok(s.Revoke(ctx, held, "withdrawn"))
	s.refused(s.admit("notes"), "withdrawn")
	s.ok(s.admit("notes@1.0"))
	s.equal(len(must(s.RevokeAll(ctx, "notes", "all of it"))), "1")
	s.refused(s.admit("notes@1.0"), "all of it")
	db, _ := s.Stores()
	for _, tampering := range []string{"DELETE FROM audit", "UPDATE audit SET actor = ''"} {
		if _, err := db.ExecContext(ctx, tampering); err == nil {
			s.Errorf("the database allowed: %s", tampering)
		}
	}
}

func submittingAgain(s *store) {
	ctx, first := s.Context(), testenv.Submission(s.T, "notes", "1.0")
	rules := policy.Default()
	again := func(change func(*reports.Report)) *reports.Report {
		submission, report := first, *first.Report
		report.Findings, report.Permissions, report.Coverage.Tools = nil, reports.Permissions{}, 5
		change(&report)
		submission.Report = &report
		var predecessor *reports.Report
		if e, err := s.FindSigned(ctx, report.Name); err == nil && e.Signed {
			predecessor, report.Changes = must(s.Report(ctx, e)), &reports.Diff{}
		}
		must(s.Add(ctx, submission, func(r *reports.Report) { rules.JudgeUpdate(r, predecessor) }))
		return &report
	}
	asItWas, latest := func(*reports.Report) {}, func() registry.Entry { return must(s.Find(ctx, "notes")) }
	s.equal(again(asItWas).Verdict, "pass")
	narrowed := terms()
	narrowed.Rights.Withheld = []string{"share"}
	must(s.Approve(ctx, latest(), narrowed))
	s.equal(again(asItWas).Permissions.Withheld, "[share]")
	s.equal(again(func(r *reports.Report) { r.Source = "upload:stranger/notes" }).Verdict, "review")

	must(s.RevokeAll(ctx, "notes", "compromised"))
	s.equal(again(func(r *reports.Report) { r.Name, r.Launch.Args = "alias", []string{"other"} }).Verdict, "review")
	s.equal(again(asItWas).Verdict, "review")
	must(s.Waive(ctx, latest(), "refused-before", "alone", time.Now().Add(time.Hour)))
	rules.Approvers = 2
	s.equal(again(asItWas).Verdict, "review")
	must(s.Approve(ctx, latest(), terms()))
	s.equal(again(asItWas).Verdict, "pass")
	must(s.RevokeAll(ctx, "notes", "once more"))
	rules.Approvers = 1
	s.equal(again(asItWas).Verdict, "review")
}

func search(s *store) {
	s.add("notes", "1.0", reports.Pass)
	s.add("notes", "2.0", reports.Pass)
	s.add("Wiki", "1.0", reports.Review)
	odd := testenv.Submission(s.T, "odd", "3.0")
	odd.Description = "100% \x00 \xff?'"
	must(s.Add(s.Context(), odd, testenv.Verdict(reports.Reject)))
	for want, query := range map[string]registry.Query{
		"[Wiki@1.0 notes@2.0 notes@1.0 odd@3.0]": {Text: "LIST_pages notes-team"}, "[notes@2.0]": {InUse: true}, "[Wiki@1.0]": {Status: reports.Held}, "[odd@3.0]": {Text: "%"},
		"[notes@1.0]": {Package: "Library_7@1.0", Status: reports.Approved}, "[notes@2.0 notes@1.0]": {Offset: 1, Limit: 2}, "[]": {Since: "2999-01-01T00:00:00Z"},
	} {
		s.equal(s.list(query), want)
	}
	s.equal(len(must(s.Resembling(s.Context(), "other", []string{"server notes", "server Wiki"}))), "1")
	s.equal(must(s.Count(s.Context(), "2000")), "{map[approved:2 held:1 rejected:1] 2 2 2}")
}

func twoApprovers(s *store) {
	held := s.add("notes", "1.0", reports.Review)
	awaited := func(who string, hosts ...string) int {
		two := terms(hosts...)
		two.Approvers = 2
		return must(s.As(who).Approve(s.Context(), held, two))
	}
	s.equal([]int{awaited("bob", "a:1", "b:1"), awaited("bob", "a:1", "b:1"), awaited("cy", "a:1")}, "[1 1 1]")
	s.refused(s.admit("notes"), "held")
	s.equal(awaited("cy", "b:1", "a:1"), "0")
	s.equal(must(s.Admit(s.Context(), "notes")).By, "bob and cy")
	s.equal(awaited("cy", "a:1", "b:1"), "1") // what was signed is not counted again
}

func onceUnderARace(s *store) {
	var adding sync.WaitGroup
	ids := make([]int64, 12)
	for i := range ids {
		submission := testenv.Submission(s.T, fmt.Sprint("server-", i%3), "1.0")
		submission.Run = fmt.Sprint(i % 3)
		adding.Go(func() { ids[i] = must(s.Add(s.Context(), submission, testenv.Verdict(reports.Pass))) })
	}
	adding.Wait()
	s.equal([]any{ids[0] == ids[9], len(s.list(registry.Query{})), must(s.VerifyLog(s.Context()))}, "[true 3 3]")
}

func rescansAndAlerts(s *store) {
	ctx, e := s.Context(), s.add("notes", "1.0", reports.Pass)
	s.ok(must(s.BeginRescan(ctx, "")).Save(ctx, e, reports.RescanResult{Name: "notes", Status: reports.Drift}, []registry.Alert{{Key: "k", Body: "drift"}}))
	resumed := must(s.BeginRescan(ctx, ""))
	s.equal(len(must(resumed.Results(ctx))), "1")
	s.ok(resumed.Finish(ctx))
	s.equal(len(must(must(s.BeginRescan(ctx, "")).Results(ctx))), "0")
	s.equal([]any{must(s.PastResults(ctx, "", 5))[0].Status, must(s.PastRescans(ctx, 5))[1].Notable}, "[drift 1]")
	var sent []string
	for range 2 {
		s.ok(s.QueueAlerts(ctx, registry.Alert{Key: "k", Body: "again"}))
		s.ok(s.SendAlerts(ctx, func(a registry.Alert, _ string) error {
			sent = append(sent, a.Body)
			return nil
		}))
	}
	s.equal(sent, "[drift]")
}

func rotatedAndDistrusted(s *store) {
	ctx := s.Context()
	old, stolen := s.add("old", "1.0", reports.Pass), must(s.Keys())[0].ID
	if _, err := s.DistrustKey(ctx, stolen, "stolen"); err == nil {
		s.Error("the key that signs was distrusted")
	}
	other := must(registry.Open(ctx, s.home, "bob", s.storage))
	must(other.RotateKey(ctx, ""))
	s.ok(other.Close())
	s.add("new", "1.0", reports.Pass)
	s.ok(errors.Join(s.admit("old"), s.admit("new")))
	s.equal(must(s.DistrustKey(ctx, stolen, "stolen")), fmt.Sprint([]registry.Entry{old}))
	s.refused(s.admit("old"), "distrusted")
	s.ok(s.admit("new"))
	must(s.Approve(ctx, old, terms()))
	s.ok(s.admit("old"))
}

func export(s *store) {
	notes := s.add("notes", "1.0", reports.Pass)
	s.add("wiki", "1.0", reports.Pass)
	s.ok(s.As("bob").Revoke(s.Context(), notes, "withdrawn <&>"))
	read := func(text string) (int64, error) {
		return registry.ReadExport(strings.NewReader(text), []string{must(s.Keys())[0].Public}, func(registry.Record) error { return nil })
	}
	var out bytes.Buffer
	for _, c := range []struct {
		filter registry.Filter
		want   string
	}{{registry.Filter{User: "bob"}, "1"}, {registry.Filter{Until: time.Now().Add(-time.Hour)}, "0"}, {registry.Filter{Server: "wiki"}, "1"}, {registry.Filter{Image: notes.Image[:20]}, "2"}} {
		out.Reset()
		s.ok(s.ExportLog(s.Context(), c.filter, &out))
		s.equal(must(read(out.String())), c.want)
	}
	lines := strings.SplitAfter(out.String(), "\n")
	for _, changed := range []string{lines[1] + lines[2], lines[0] + lines[1], lines[1] + lines[0] + lines[2], strings.Replace(out.String(), "bob", "ann", 1), out.String() + lines[0]} {
		_, err := read(changed)
		s.refused(err, "the export has been")
	}
}

func spool(s *store) {
	ctx := s.Context()
	laptop := must(registry.Open(ctx, s.TempDir(), "local-login", registry.Storage{}))
	defer laptop.Close()
	var last registry.Spool
	send := func(spool registry.Spool) (int64, error) {
		last = spool
		return s.As("laptop").Countersign(ctx, spool)
	}
	s.ok(laptop.Log(ctx, registry.Event{Kind: "call", Subject: "notes"}, registry.Event{Kind: "approved", Subject: "notes", Entry: 1}))
	s.ok(laptop.Upload(ctx, send))
	s.equal(must(send(last)), "2")
	var kinds []string
	s.ok(s.ReadLog(ctx, registry.Filter{}, func(r registry.Record) error {
		kinds = append(kinds, r.Kind+" by "+r.By)
		return nil
	}))
	s.equal(kinds, "[call by laptop]")
	last.Records[0].Record = bytes.Replace(last.Records[0].Record, []byte("notes"), []byte("other"), 1)
	_, err := send(last)
	s.refused(err, "not signed")
}

func newerFormat(s *store) {
	db, _ := s.Stores()
	must(db.ExecContext(s.Context(), map[bool]string{true: "INSERT INTO vet_migrations SELECT generate_series(100, 200)", false: "PRAGMA user_version = 100"}[db.Postgres]))
	if _, err := registry.Open(s.Context(), s.home, "ann", s.storage); err == nil || !strings.Contains(err.Error(), "upgrade vet") {
		s.Errorf("a newer format gave: %v", err)
	}
}
