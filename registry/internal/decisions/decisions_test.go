package decisions

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

type fixture struct {
	*Authority
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	s := storetest.Open(t)
	log, folder := storetest.OpenLog(t, s)
	return fixture{Authority: New(s, log, folder, func(string) {}), t: t}
}

func newSubmission(name string, findings ...reports.Finding) Submission {
	image, report := storetest.Server(name, "1.0")
	report.Findings = findings
	return Submission{Report: report, Image: image, Recipe: []byte("{}")}
}

// anotherRun returns a submission of the same image, in which nothing was found.
func anotherRun(s Submission) Submission {
	report := *s.Report
	report.Findings = nil
	s.Report = &report
	return s
}

func giving(verdict reports.Verdict) Judge {
	return func(report *reports.Report) { report.Verdict = verdict }
}

func (f fixture) submit(s Submission, verdict reports.Verdict) store.Entry {
	id := storetest.Must(f.Submit(f.t.Context(), "ann", s, giving(verdict)))
	return storetest.Must(f.store.Find(f.t.Context(), fmt.Sprint("#", id)))
}

// approve approves as bob, on the terms that no critical finding is left unwaived.
func (f fixture) approve(e store.Entry, hosts ...string) error {
	blocking := func(findings []reports.Finding) []reports.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(f reports.Finding) bool {
			return f.Severity != reports.Critical || f.Waiver != nil
		})
	}
	terms := Terms{Rights: reports.Permissions{Network: hosts}, Reason: "reviewed", Blocking: blocking}
	_, err := f.Approve(f.t.Context(), "bob", e, terms)
	return err
}

func (f fixture) admit(name string) error {
	_, err := f.Admit(f.t.Context(), name)
	return err
}

func TestEachDecisionLeavesItsRecord(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	e := f.submit(newSubmission("notes"), reports.Review)
	storetest.Equal(t, f.TakeChanged(), "false")
	storetest.OK(t, f.approve(e, "notes.test:443"))
	storetest.Equal(t, []bool{f.TakeChanged(), f.TakeChanged()}, "[true false]")
	storetest.OK(t, f.Revoke(ctx, "cy", e, "it leaks"))
	storetest.Equal(t, f.TakeChanged(), "true")

	var records []string
	storetest.OK(t, f.log.Read(ctx, audit.Filter{Entry: e.ID}, func(r audit.Record) error {
		records = append(records, fmt.Sprintf("%s by %s %s", r.Kind, r.By, slices.Sorted(maps.Keys(r.Detail))))
		return nil
	}))
	storetest.Equal(t, records, "[held by ann [by_policy image index ms reason report] "+
		"approved by bob [attestations image permissions reason report restrictions signature] "+
		"revoked by cy [image reason report]]")

	report := storetest.Must(f.Report(ctx, storetest.Must(f.store.Find(ctx, "notes"))))
	got := []any{report.Status, report.Permissions.Network, len(report.Decisions), report.Decisions[1].Reason}
	storetest.Equal(t, got, "[revoked [notes.test:443] 2 it leaks]")
}

func TestAQuietRunDoesNotExcuseAHostileOne(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	hostile := newSubmission("notes", reports.Finding{Rule: "theft", Severity: reports.Critical, Message: "it stole"})
	f.submit(hostile, reports.Reject)
	quiet := anotherRun(hostile)
	e := f.submit(quiet, reports.Review)
	storetest.Equal(t, quiet.Report.Findings[0].Rule, "refused-before")
	storetest.Refused(t, f.approve(e), "it was rejected because it stole (theft, 1 finding unwaived)")

	_, err := f.Waive(ctx, "bob", e, WaiverRequest{Which: "thef"})
	storetest.Fails(t, err, `has no finding "thef"`)
	storetest.Must(f.Waive(ctx, "bob", e, WaiverRequest{Which: "theft", Expires: time.Now().Add(time.Hour)}))
	storetest.OK(t, f.approve(e))
	storetest.OK(t, f.admit("notes"))

	storetest.OK(t, f.Revoke(ctx, "bob", e, "it did steal"))
	storetest.Refused(t, f.approve(e), "it stole")
}

func TestAServerThatNeverStartedCannotBeApproved(t *testing.T) {
	f := newFixture(t)
	s := newSubmission("notes")
	s.Report.Digests.Surface = ""
	storetest.Refused(t, f.approve(f.submit(s, reports.Review)), "it never started")
}

func TestASubmissionThatCannotBeSignedLeavesNothing(t *testing.T) {
	f := newFixture(t)
	s := newSubmission("notes")
	s.Recipe = nil
	s.Events = []audit.Event{{Kind: "pinned"}}
	_, err := f.Submit(t.Context(), "ann", s, giving(reports.Pass))
	storetest.Fails(t, err, "record the submission")
	entries := storetest.Must(f.store.AllEntries(t.Context()))
	records := storetest.Must(f.log.Verify(t.Context()))
	storetest.Equal(t, []any{s.Report.Signed, len(entries), records, f.TakeChanged()}, "[false 0 0 false]")
}

func TestAnEditedRowIsNotBelieved(t *testing.T) {
	f := newFixture(t)
	for name, c := range map[string]struct {
		verdict       reports.Verdict
		change, words string
	}{
		"held":     {reports.Review, "status = 'approved'", "it is held for review"},
		"version":  {reports.Pass, "version = '2.0'", "its version, recipe or surface"},
		"evidence": {reports.Pass, "trace = recipe", "its evidence is not the one"},
	} {
		e := f.submit(newSubmission(name), c.verdict)
		storetest.Exec(t, f.store, "UPDATE entries SET "+c.change+" WHERE id = ?", e.ID)
		storetest.Refused(t, f.admit(name), c.words)
	}
	f.submit(newSubmission("notes"), reports.Pass)
	storetest.Exec(t, f.store, "UPDATE entries SET name = 'trusted' WHERE name = 'notes'")
	storetest.Refused(t, f.admit("trusted"), "the signature does not hold")
}

func TestAnAdmissionEndsWithItsApproval(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	e := f.submit(newSubmission("notes"), reports.Pass)
	first := storetest.Must(f.Admit(ctx, "notes"))
	storetest.Equal(t, first.By, "policy")
	storetest.OK(t, first.StillHolds(ctx))

	storetest.OK(t, f.approve(e, "notes.test:443"))
	storetest.Refused(t, first.StillHolds(ctx), "approved anew")
	second := storetest.Must(f.Admit(ctx, "notes"))
	storetest.Refused(t, f.Reject(ctx, "bob", e, "no"), "may be in use")
	storetest.OK(t, f.Revoke(ctx, "bob", e, "it leaks"))
	storetest.Refused(t, second.StillHolds(ctx), "it leaks")
}

func TestAnImageThatChangesAfterItWasCheckedIsRefused(t *testing.T) {
	f := newFixture(t)
	e := f.submit(newSubmission("notes"), reports.Pass)
	storetest.OK(t, f.admit("notes"))
	layer := storetest.Must(f.store.Blobs.Files(e.Image))[0]
	storetest.OK(t, os.Remove(layer))
	storetest.OK(t, os.WriteFile(layer, []byte("changed"), 0o600))
	storetest.Refused(t, f.admit("notes"), "has been changed")
	storetest.Refused(t, f.approve(e), "has been changed")
}
