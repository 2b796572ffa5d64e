package decisions

import (
	"fmt"
	"testing"
	"time"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

var theft = reports.Finding{Rule: "theft", Severity: reports.Critical, Message: "it stole"}

func (f fixture) reportOf(e store.Entry) *reports.Report {
	return storetest.Must(f.Report(f.t.Context(), f.reread(e)))
}

func (f fixture) reread(e store.Entry) store.Entry {
	return storetest.Must(f.store.Find(f.t.Context(), fmt.Sprint("#", e.ID)))
}

func (f fixture) grant(actor string, e store.Entry, terms Terms) int {
	terms.Blocking = policy.Default().Blocking
	return storetest.Must(f.Approve(f.t.Context(), actor, e, terms))
}

func asking(s Submission, hosts ...string) Submission {
	s = anotherRun(s)
	s.Report.Permissions = reports.Permissions{Network: hosts}
	return s
}

func TestAWaiverCountsOnlyWithItsSignedRecord(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	e := f.submit(newSubmission("notes", theft), reports.Reject)
	id := f.reportOf(e).Findings[0].ID
	storetest.Exec(t, f.store, "INSERT INTO waivers VALUES (?, ?, 'x', 'eve', 9999999999)", e.Image, id)
	storetest.Refused(t, f.approve(e), "a waiver has no signed record")
	storetest.Refused(t, f.CheckRowsAreSigned(ctx), "1 row that it does not back")
	storetest.Equal(t, len(f.reportOf(e).Notes), "1")

	storetest.Must(f.Waive(ctx, "bob", e, WaiverRequest{Which: id, Expires: time.Now().Add(-time.Hour)}))
	storetest.OK(t, f.CheckRowsAreSigned(ctx))
	storetest.Equal(t, storetest.Must(f.ExpiredWaivers(ctx, e.Image)), "["+id+"]")
	storetest.Refused(t, f.approve(e), "it stole")
}

func TestAWaiverHoldsForOneImageUntilItIsWithdrawn(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	e := f.submit(newSubmission("notes", theft), reports.Reject)
	other := f.submit(newSubmission("notes", theft), reports.Reject)
	storetest.Must(f.Waive(ctx, "bob", e, WaiverRequest{Which: "theft", Expires: time.Now().Add(time.Hour)}))
	storetest.Refused(t, f.approve(other), "it stole")
	storetest.OK(t, f.approve(e))

	withdrawal := Unwaiving{Which: "theft", Reason: "it does", Blocking: policy.Default().Blocking}
	storetest.Must(f.Unwaive(ctx, "cy", e, withdrawal))
	storetest.Refused(t, f.admit("notes"), "a waiver was withdrawn")
	var history []reports.Status
	for _, decision := range f.reportOf(e).Decisions {
		history = append(history, decision.Status)
	}
	storetest.Equal(t, history, "[waived approved unwaived revoked]")
	_, err := f.Unwaive(ctx, "cy", e, withdrawal)
	storetest.Fails(t, err, "has no waiver")
}

func TestOnlySeparatePeopleWithSignedRecordsCountAsApprovers(t *testing.T) {
	f := newFixture(t)
	e := f.submit(newSubmission("notes"), reports.Review)
	endorse := func(actor string, makers Makers, hosts ...string) int {
		return f.grant(actor, e, Terms{Approvers: 2, Makers: makers, Rights: reports.Permissions{Network: hosts}})
	}
	storetest.Exec(t, f.store, `INSERT INTO endorsements VALUES (?, 'eve', '{"network":["a.test","b.test"]}')`, e.ID)
	storetest.Equal(t, []int{
		endorse("ann", Makers{}, "a.test", "b.test"),
		endorse("ANN", Makers{}, "a.test", "b.test"),
		endorse("puppet", Makers{Through: []string{"ann"}}, "a.test", "b.test"),
		endorse("bob", Makers{}, "a.test"),
		endorse("bob", Makers{}, "b.test", "a.test"),
	}, "[1 1 1 1 0]")
}

func TestWhatWasRefusedStaysRefused(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	first := asking(newSubmission("notes"), "a.test:443", "b.test:443")
	e := f.submit(first, reports.Review)
	end := time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
	f.grant("bob", e, Terms{Rights: reports.Permissions{
		Network:  []string{"a.test:443"},
		Withheld: []string{"search"},
		Expires:  map[string]time.Time{"network=a.test:443": end},
	}})
	storetest.OK(t, f.Revoke(ctx, "bob", e, "for now"))

	const want = "[[a.test:443] [search] 2099 [network=b.test:443]]"
	for _, s := range []Submission{first, newSubmission("notes")} {
		for _, verdict := range []reports.Verdict{reports.Review, reports.Pass} {
			e = f.submit(asking(s, "a.test:443", "b.test:443"), verdict)
			report := f.reportOf(e)
			rights := report.Permissions
			year := rights.Expires["network=a.test:443"].Year()
			storetest.Equal(t, []any{rights.Network, rights.Withheld, year, report.Refused}, want)
		}
	}
	storetest.Equal(t, storetest.Must(f.Admit(ctx, "notes")).Permissions.Network, "[a.test:443]")

	f.grant("bob", e, Terms{Rights: reports.Permissions{Network: []string{"a.test:443", "b.test:443"}}})
	lifted := f.reportOf(f.submit(asking(newSubmission("notes"), "a.test:443", "b.test:443"), reports.Review))
	storetest.Equal(t, []int{len(lifted.Refused), len(lifted.Permissions.Withheld), len(lifted.Permissions.Expires)},
		"[0 0 0]")
}

func TestADecisionOnAStateThatHasMovedIsRefused(t *testing.T) {
	f := newFixture(t)
	e := f.submit(newSubmission("notes"), reports.Review)
	refs := store.RefsOf(e)
	refs.Seen = f.reportOf(e).State
	seen := store.WithRefs(e, refs)
	storetest.OK(t, f.Reject(t.Context(), "cy", seen, "no"))
	storetest.Refused(t, f.Reject(t.Context(), "cy", seen, "no"), "has changed since you looked")
	storetest.Refused(t, f.approve(seen), "it was rejected by cy")
}

func TestAnEntryIsAnImageALaunchAndASurface(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	s := newSubmission("notes")
	earlier := f.submit(s, reports.Review)
	later := f.submit(anotherRun(s), reports.Review)
	storetest.OK(t, f.Reject(ctx, "bob", later, "no"))
	storetest.Equal(t, f.reread(earlier).Status, "rejected")

	storetest.OK(t, f.approve(later))
	drifted := anotherRun(s)
	drifted.Report.Digests.Surface = "sha256:other"
	drift := f.submit(drifted, reports.Review)
	storetest.OK(t, f.Reject(ctx, "bob", drift, "it drifted"))
	storetest.OK(t, f.admit("notes"))
}

func TestToChangeAnOldVersionsRightsDoesNotGiveItTheName(t *testing.T) {
	f := newFixture(t)
	old := f.submit(newSubmission("notes"), reports.Pass)
	newer := f.submit(newSubmission("notes"), reports.Pass)
	storetest.OK(t, f.approve(old, "a.test:443"))
	storetest.Equal(t, storetest.Must(f.Admit(t.Context(), "notes")).Digests.Image, newer.Image)
}

func TestAnApprovalIsOfItsEntrysImage(t *testing.T) {
	f := newFixture(t)
	s := newSubmission("notes")
	s.Report.Digests.Image = newSubmission("other").Report.Digests.Image
	_, err := f.Submit(t.Context(), "ann", s, giving(reports.Pass))
	storetest.Fails(t, err, "the report is of the image")
}

func TestOnlyADecisionWritesARecordOfAnEntry(t *testing.T) {
	f := newFixture(t)
	s := newSubmission("notes", theft)
	detail := map[string]any{
		"image":   s.Report.Digests.Image,
		"finding": reports.Arrange(s.Report.Findings)[0].ID,
		"expires": time.Now().Add(time.Hour),
	}
	s.Events = []audit.Event{{Kind: kindWaived, Subject: "notes", Entry: 1, Detail: detail}}
	storetest.Refused(t, f.approve(f.submit(s, reports.Reject)), "it stole")
}

func TestARefusalVoidsAnEndorsementOfAnotherVersion(t *testing.T) {
	f := newFixture(t)
	old := f.submit(asking(newSubmission("notes"), "a.test:443"), reports.Review)
	update := f.submit(asking(newSubmission("notes"), "a.test:443"), reports.Review)
	all := Terms{Approvers: 2, Rights: reports.Permissions{Network: []string{"a.test:443"}}}
	f.grant("ann", update, all)
	state := f.reportOf(update).State
	f.grant("cy", old, Terms{})
	storetest.Equal(t, []any{f.reportOf(update).State > state, f.grant("bob", update, all)}, "[true 1]")
}

func TestEachApprovalThatRestedOnAWaiverGoesWithIt(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	doubt := reports.Finding{Rule: "doubt", Severity: reports.Medium}
	s := newSubmission("notes", theft, doubt)
	e := f.submit(s, reports.Reject)
	under := func(name string, verdict reports.Verdict, findings ...reports.Finding) store.Entry {
		other := anotherRun(s)
		other.Report.Name = name
		other.Report.Launch.Args = []string{name}
		other.Report.Findings = findings
		return f.submit(other, verdict)
	}
	for _, rule := range []string{"theft", "doubt"} {
		storetest.Must(f.Waive(ctx, "bob", e, WaiverRequest{Which: rule, Expires: time.Now().Add(time.Hour)}))
	}
	storetest.OK(t, f.approve(under("approved", reports.Review, theft, doubt)))
	under("passed", reports.Pass, doubt)
	unwaive := func(rule string) []store.Entry {
		return storetest.Must(f.Unwaive(ctx, "cy", e,
			Unwaiving{Which: rule, Blocking: policy.Default().Blocking})).Revoked
	}
	storetest.Equal(t, len(unwaive("doubt")), "1")
	storetest.Refused(t, f.admit("passed"), "a waiver was withdrawn")
	storetest.OK(t, f.admit("approved"))

	storetest.Must(f.Waive(ctx, "bob", e, WaiverRequest{Which: "theft", Expires: time.Now().Add(time.Hour)}))
	storetest.Equal(t, len(unwaive("theft")), "1")
	storetest.Refused(t, f.admit("approved"), "a waiver was withdrawn")
}
