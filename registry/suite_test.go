package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

func decisions(f *fixture) {
	ctx := f.Context()
	f.add("notes", "1.0", reports.Pass)
	held := f.add("notes", "2.0", reports.Review)
	f.refused(f.admit("notes@2.0"), "held for review")
	for range 2 {
		f.equal(len(must(f.Waive(ctx, held, "needs-network", "known", time.Now().Add(time.Hour)))), "1")
	}
	must(f.As("bob").Approve(ctx, held, terms("notes.test:443")))
	if f.storage.Repository != "" { // what is on this machine is only a copy
		f.ok(os.RemoveAll(filepath.Join(f.home, "oci")))
	}
	approval := must(f.Verify(ctx, must(f.FindSigned(ctx, "notes"))))
	f.equal([]any{approval.Version, approval.By, approval.Permissions.Network}, "[2.0 bob [notes.test:443]]")
	f.ok(f.Revoke(ctx, held, "withdrawn"))
	f.refused(f.admit("notes"), "withdrawn")
	f.ok(f.admit("notes@1.0"))
	f.equal(len(must(f.RevokeAll(ctx, "notes", "all of it"))), "1")
	f.refused(f.admit("notes@1.0"), "all of it")
	db, _ := f.Stores()
	for _, tampering := range []string{"DELETE FROM audit", "UPDATE audit SET actor = ''"} {
		if _, err := db.ExecContext(ctx, tampering); err == nil {
			f.Errorf("the database allowed: %s", tampering)
		}
	}
}

func submittingAgain(f *fixture) {
	ctx := f.Context()
	first := testenv.Submission(f.T, "notes", "1.0")
	rules := policy.Default()
	again := func(change func(*reports.Report)) *reports.Report {
		report := *first.Report
		report.Findings = nil
		report.Permissions = reports.Permissions{}
		report.Coverage.Tools = 5
		change(&report)
		submission := first
		submission.Report = &report
		var predecessor *reports.Report
		if e, err := f.FindSigned(ctx, report.Name); err == nil && e.Signed {
			predecessor = must(f.Report(ctx, e))
			report.Changes = &reports.Diff{}
		}
		judge := func(r *reports.Report) { rules.JudgeSubmission(r, policy.Circumstances{Predecessor: predecessor}) }
		must(f.Add(ctx, submission, judge))
		return &report
	}
	asItWas := func(*reports.Report) {}
	inDisguise := func(r *reports.Report) {
		r.Name = "alias"
		r.Launch.Args = []string{"other"}
	}
	latest := func() registry.Entry { return must(f.Find(ctx, "notes")) }
	f.equal(again(asItWas).Verdict, "pass")
	narrowed := terms()
	narrowed.Rights.Withheld = []string{"share"}
	must(f.Approve(ctx, latest(), narrowed))
	f.equal(again(asItWas).Permissions.Withheld, "[share]")
	f.equal(again(func(r *reports.Report) { r.Source = "upload:stranger/notes" }).Verdict, "review")

	must(f.RevokeAll(ctx, "notes", "compromised"))
	f.equal(again(inDisguise).Verdict, "review")
	f.equal(again(asItWas).Verdict, "review")
	must(f.Waive(ctx, latest(), "refused-before", "alone", time.Now().Add(time.Hour)))
	rules.Approvers = 2
	f.equal(again(asItWas).Verdict, "review")
	must(f.Approve(ctx, latest(), terms()))
	f.equal(again(asItWas).Verdict, "pass")
	must(f.RevokeAll(ctx, "notes", "once more"))
	rules.Approvers = 1
	f.equal(again(asItWas).Verdict, "review")
}

func search(f *fixture) {
	f.add("notes", "1.0", reports.Pass)
	f.add("notes", "2.0", reports.Pass)
	f.add("Wiki", "1.0", reports.Review)
	odd := testenv.Submission(f.T, "odd", "3.0")
	odd.Description = "100% \x00 \xff?'"
	must(f.Add(f.Context(), odd, testenv.Verdict(reports.Reject)))
	for want, query := range map[string]registry.Query{
		"[Wiki@1.0 notes@2.0 notes@1.0 odd@3.0]": {Text: "LIST_pages notes-team"},

		"[notes@2.0]":           {InUse: true},
		"[Wiki@1.0]":            {Status: reports.Held},
		"[odd@3.0]":             {Text: "%"},
		"[notes@1.0]":           {Package: "Library_7@1.0", Status: reports.Approved},
		"[notes@2.0 notes@1.0]": {Offset: 1, Limit: 2},
		"[]":                    {Since: "2999-01-01T00:00:00Z"},
	} {
		f.equal(f.list(query), want)
	}
	f.equal(len(must(f.Resembling(f.Context(), "other", []string{"server notes", "server Wiki"}))), "1")
	f.equal(must(f.Count(f.Context(), "2000")), "{map[approved:2 held:1 rejected:1] 2 2 2}")
}

func twoApprovers(f *fixture) {
	held := f.add("notes", "1.0", reports.Review)
	awaited := func(who string, hosts ...string) int {
		two := terms(hosts...)
		two.Approvers = 2
		return must(f.As(who).Approve(f.Context(), held, two))
	}
	f.equal([]int{awaited("bob", "a:1", "b:1"), awaited("bob", "a:1", "b:1"), awaited("cy", "a:1")}, "[1 1 1]")
	f.refused(f.admit("notes"), "held")
	f.equal(awaited("cy", "b:1", "a:1"), "0")
	f.equal(must(f.Admit(f.Context(), "notes")).By, "bob and cy")
	f.equal(awaited("cy", "a:1", "b:1"), "1") // what was signed is not counted again
}

func onceUnderARace(f *fixture) {
	var adding sync.WaitGroup
	ids := make([]int64, 12)
	for i := range ids {
		submission := testenv.Submission(f.T, fmt.Sprint("server-", i%3), "1.0")
		submission.Run = fmt.Sprint(i % 3)
		adding.Go(func() { ids[i] = must(f.Add(f.Context(), submission, testenv.Verdict(reports.Pass))) })
	}
	adding.Wait()
	f.equal([]any{ids[0] == ids[9], len(f.list(registry.Query{})), must(f.VerifyLog(f.Context()))}, "[true 3 3]")
}

func rescansAndAlerts(f *fixture) {
	ctx := f.Context()
	e := f.add("notes", "1.0", reports.Pass)
	result := reports.RescanResult{Name: "notes", Status: reports.Drift}
	f.ok(must(f.BeginRescan(ctx, "")).Save(ctx, e, result, []registry.Alert{{Key: "k", Body: "drift"}}))
	resumed := must(f.BeginRescan(ctx, ""))
	f.equal(len(must(resumed.Results(ctx))), "1")
	f.ok(resumed.Finish(ctx))
	f.equal(len(must(must(f.BeginRescan(ctx, "")).Results(ctx))), "0")
	f.equal([]any{must(f.PastResults(ctx, "", 5))[0].Status, must(f.PastRescans(ctx, 5))[1].Notable}, "[drift 1]")
	var sent []string
	for range 2 {
		f.ok(f.QueueAlerts(ctx, registry.Alert{Key: "k", Body: "again"}))
		f.ok(f.SendAlerts(ctx, func(a registry.Alert, _ string) error {
			sent = append(sent, a.Body)
			return nil
		}))
	}
	f.equal(sent, "[drift]")
}

func rotatedAndDistrusted(f *fixture) {
	ctx := f.Context()
	old := f.add("old", "1.0", reports.Pass)
	stolen := must(f.Keys())[0].ID
	if _, err := f.DistrustKey(ctx, stolen, "stolen"); err == nil {
		f.Error("the key that signs was distrusted")
	}
	other := must(registry.Open(ctx, f.home, "bob", f.storage))
	must(other.RotateKey(ctx, ""))
	f.ok(other.Close())
	f.add("new", "1.0", reports.Pass)
	f.ok(errors.Join(f.admit("old"), f.admit("new")))
	f.equal(must(f.DistrustKey(ctx, stolen, "stolen")), fmt.Sprint([]registry.Entry{old}))
	f.refused(f.admit("old"), "distrusted")
	f.ok(f.admit("new"))
	must(f.Approve(ctx, old, terms()))
	f.ok(f.admit("old"))
}

func export(f *fixture) {
	notes := f.add("notes", "1.0", reports.Pass)
	f.add("wiki", "1.0", reports.Pass)
	f.ok(f.As("bob").Revoke(f.Context(), notes, "withdrawn <&>"))
	read := func(text string) (int64, error) {
		trusted := []string{must(f.Keys())[0].Public}
		return registry.ReadExport(strings.NewReader(text), trusted, func(registry.Record) error { return nil })
	}
	var out bytes.Buffer
	for _, c := range []struct {
		filter registry.Filter
		want   string
	}{
		{registry.Filter{User: "bob"}, "1"},
		{registry.Filter{Until: time.Now().Add(-time.Hour)}, "0"},
		{registry.Filter{Server: "wiki"}, "1"},
		{registry.Filter{Image: notes.Image[:20]}, "2"},
	} {
		out.Reset()
		f.ok(f.ExportLog(f.Context(), c.filter, &out))
		f.equal(must(read(out.String())), c.want)
	}
	lines := strings.SplitAfter(out.String(), "\n")
	for _, changed := range []string{
		lines[1] + lines[2],
		lines[0] + lines[1],
		lines[1] + lines[0] + lines[2],
		strings.Replace(out.String(), "bob", "ann", 1),
		out.String() + lines[0],
	} {
		_, err := read(changed)
		f.refused(err, "the export has been")
	}
}

func spool(f *fixture) {
	ctx := f.Context()
	laptop := must(registry.Open(ctx, f.TempDir(), "local-login", registry.Storage{}))
	defer laptop.Close()
	var last registry.Spool
	send := func(spool registry.Spool) (int64, error) {
		last = spool
		return f.As("laptop").Countersign(ctx, spool)
	}
	call := registry.Event{Kind: "call", Subject: "notes"}
	approval := registry.Event{Kind: "approved", Subject: "notes", Entry: 1}
	f.ok(laptop.Log(ctx, call, approval))
	f.ok(laptop.Upload(ctx, send))
	f.equal(must(send(last)), "2")
	var kinds []string
	f.ok(f.ReadLog(ctx, registry.Filter{}, func(r registry.Record) error {
		kinds = append(kinds, r.Kind+" by "+r.By)
		return nil
	}))
	f.equal(kinds, "[call by laptop]")
	last.Records[0].Record = bytes.Replace(last.Records[0].Record, []byte("notes"), []byte("other"), 1)
	_, err := send(last)
	f.refused(err, "not signed")
}

func newerFormat(f *fixture) {
	db, _ := f.Stores()
	raiseVersion := "PRAGMA user_version = 100"
	if db.Postgres {
		raiseVersion = "INSERT INTO vet_migrations SELECT generate_series(100, 200)"
	}
	must(db.ExecContext(f.Context(), raiseVersion))
	_, err := registry.Open(f.Context(), f.home, "ann", f.storage)
	storetest.Fails(f.T, err, "upgrade vet")
}

func theLogIsSearchedByKindAndInAnyCase(f *fixture) {
	for _, event := range []registry.Event{
		{Kind: "call", Subject: "Notes", Detail: map[string]any{"outcome": "ok", "tool": `"outcome":"denied"`}},
		{Kind: "call", Subject: "wiki", Detail: map[string]any{"outcome": "refused", "user": "Dana"}},
		{Kind: "flow", Subject: "mail", Detail: map[string]any{"outcome": "could not ask", "kind": "run"}},
		{Kind: "run", Subject: "maps"},
		{Kind: "run-end", Subject: "time"},
	} {
		if err := f.Log(f.Context(), event); err != nil {
			f.Fatal(err)
		}
	}
	for want, filter := range map[string]registry.Filter{
		"wiki mail ":  {Kinds: "stopped"},
		"Notes maps ": {Kinds: "call run"},
		"Notes ":      {Server: "nOTES", Mentions: "DENIED", IgnoresCase: true},
		"wiki ":       {User: "dana", IgnoresCase: true},
		"":            {User: "dana"},
	} {
		got := ""
		err := f.ReadLog(f.Context(), filter, func(record registry.Record) error {
			got += record.Subject + " "
			return nil
		})
		if err != nil || got != want {
			f.Errorf("%+v finds %q, %v", filter, got, err)
		}
	}
}
