package operations

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newLocal returns the operations on an empty registry, as the admin ada.
func newLocal(t *testing.T) Local {
	t.Helper()
	home := t.TempDir()
	r := must(registry.Open(t.Context(), home, "ada", registry.Storage{}))
	t.Cleanup(func() { _ = r.Close() })
	return Local{Registry: r, Home: pipeline.Home(home), Policy: policy.Default()}
}

// submit stores a version of the server "notes" that sam submitted.
func submit(t *testing.T, l Local, version string, verdict reports.Verdict) {
	t.Helper()
	must(l.Registry.As("sam").Add(t.Context(), testenv.Submission(t, "notes", version), testenv.Verdict(verdict)))
}

func isRefusal(err error) bool {
	var refusal *registry.Refusal
	return errors.As(err, &refusal)
}

func TestAFaultyDecisionIsAMistakeAndChangesNothing(t *testing.T) {
	l := newLocal(t)
	submit(t, l, "1.0", reports.Review)
	for want, decision := range map[string]Decision{
		"a reason is required":  {Action: Approve, Reason: " "},
		"must be in the future": {Action: Approve, Reason: "fine", Until: time.Now().Add(-time.Hour)},
		`no action "bless"`:     {Action: "bless", Reason: "fine"},
		"needs its port":        {Action: Approve, Reason: "fine", Grant: []string{"network=notes.test"}},
	} {
		_, err := l.Decide(t.Context(), "notes", decision)
		if !isMistake(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", decision, err, want)
		}
	}
	if status := must(l.Report(t.Context(), "notes")).Status; status != reports.Held {
		t.Errorf("the entry is %s", status)
	}
}

func TestASubmitterMayOnlyRejectWhereDutiesAreSeparated(t *testing.T) {
	l := newLocal(t)
	submit(t, l, "1.0", reports.Review)
	l.Registry = l.Registry.As("SAM")
	l.SeparateDuties = true
	for _, action := range []string{Approve, Waive} {
		_, err := l.Decide(t.Context(), "notes", Decision{Action: action, Reason: "mine", Finding: "needs-network"})
		if !isRefusal(err) {
			t.Errorf("%s: got %v", action, err)
		}
	}
	rejected := must(l.Decide(t.Context(), "notes", Decision{Action: Reject, Reason: "not needed"}))
	if rejected.Status != reports.Rejected {
		t.Errorf("after the rejection it is %s", rejected.Status)
	}

	l.SeparateDuties = false
	approved := must(l.Decide(t.Context(), "notes", Decision{Action: Approve, Reason: "needed after all"}))
	wantNotes := []string{"this undoes a decision: it was rejected by SAM: not needed"}
	if !approved.Signed || !slices.Equal(approved.Notes, wantNotes) {
		t.Errorf("working alone: signed is %t, with the notes %q", approved.Signed, approved.Notes)
	}
}

func TestASecondAdminStartsFromTheEndorsedRights(t *testing.T) {
	l := newLocal(t)
	l.Policy.Approvers = 2
	submit(t, l, "1.0", reports.Review)
	first := must(l.Decide(t.Context(), "notes", Decision{Action: Approve, Reason: "ok", Drop: []string{"tool=share"}}))
	if first.Signed || first.Awaited != 1 {
		t.Fatalf("after one admin: signed is %t, and %d are awaited", first.Signed, first.Awaited)
	}
	endorsement := must(l.Report(t.Context(), "notes")).Endorsements[0]
	if endorsement.By != "ada" || endorsement.Rights != "network=api.notes.test:443, not the tool share" {
		t.Errorf("the endorsement is %+v", endorsement)
	}

	l.Registry = l.Registry.As("bob")
	if _, err := l.Decide(t.Context(), "notes", Decision{Action: Approve, Reason: "ok", Second: "x"}); !isRefusal(err) {
		t.Errorf("seconding an unknown endorsement: %v", err)
	}
	second := must(l.Decide(t.Context(), "notes", Decision{Action: Approve, Reason: "ok", Second: endorsement.ID}))
	if !second.Signed || !slices.Equal(second.Rights.Withheld, []string{"share"}) {
		t.Errorf("after two admins: signed is %t, with %+v", second.Signed, second.Rights)
	}
}

func TestARevocationIsOfTheEntrySignedLast(t *testing.T) {
	l := newLocal(t)
	submit(t, l, "1.0", reports.Pass)
	submit(t, l, "2.0", reports.Pass)
	submit(t, l, "3.0", reports.Review)
	revoked := must(l.Decide(t.Context(), "notes", Decision{Action: Revoke, Reason: "flawed"}))
	older := must(l.Registry.Find(t.Context(), "notes@1.0"))
	wantNotes := []string{fmt.Sprint(older, " is still approved; --all revokes every version")}
	if revoked.Version != "2.0" || revoked.Status != reports.Revoked || !slices.Equal(revoked.Notes, wantNotes) {
		t.Errorf("%s is %s, with the notes %q", revoked.Version, revoked.Status, revoked.Notes)
	}
	if all := must(l.Decide(t.Context(), "notes@1.0", Decision{Action: RevokeAll, Reason: "gone"})); all.Revoked != 1 {
		t.Errorf("%d more were revoked, want 1", all.Revoked)
	}
}

func TestAWaiverEndsIn90DaysUnlessTold(t *testing.T) {
	const day = 24 * time.Hour
	l := newLocal(t)
	submit(t, l, "1.0", reports.Review)
	decision := Decision{Action: Waive, Reason: "known", Finding: "needs-network"}
	decided := must(l.Decide(t.Context(), "notes", decision))
	// It ends at midnight in UTC, and a change of the local clock may move that by an hour.
	if left := time.Until(decided.Expires); left < 89*day-time.Hour || left > 90*day+time.Hour {
		t.Errorf("it ends in %s", left)
	}
	if len(decided.Waived) != 1 || decided.Waived[0].Rule != "needs-network" {
		t.Errorf("it waived %+v", decided.Waived)
	}
	decision.Until = time.Now().Add(3 * day)
	if got := must(l.Decide(t.Context(), "notes", decision)).Expires; !got.Equal(decision.Until) {
		t.Errorf("it ends at %s, want %s", got, decision.Until)
	}
}

func TestAnApprovalNotesACredentialThatGoesNowhere(t *testing.T) {
	rights := reports.Permissions{
		Env:         []string{"BOUND", "HELD", "UNBOUND"},
		Places:      map[string][]string{"BOUND": {"path"}, "UNBOUND": {"path"}},
		Credentials: map[string][]string{"BOUND": {"notes.test"}},
	}
	approvedBefore := &reports.Report{
		Status:    reports.Approved,
		Decisions: []reports.Decision{{Status: reports.Approved}},
	}
	const want = "UNBOUND goes to no host now; to send it, approve again with --grant env=UNBOUND@HOST"
	got := approvalNotes(approvedBefore, rights)
	if len(got) != 1 || got[0].String() != want || got[0].Weight != Grave {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRightsInWords(t *testing.T) {
	for want, rights := range map[string]reports.Permissions{
		"none":                           {},
		"exec=git, network=a.test:443":   {Network: []string{"a.test:443"}, Exec: []string{"git"}},
		"not the tool a, not the tool b": {Withheld: []string{"a", "b"}},
		"env=KEY, KEY to a.test and b.test": {
			Env:         []string{"KEY"},
			Credentials: map[string][]string{"KEY": {"a.test", "b.test"}},
		},
	} {
		if got := RightsInWords(rights); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyASignedEntryCanBeOverdue(t *testing.T) {
	ago := func(d time.Duration) string { return time.Now().Add(-d).Format(time.RFC3339) }
	for _, c := range []struct {
		entry registry.Entry
		want  bool
	}{
		{registry.Entry{Signed: true, CheckedAt: ago(time.Hour)}, false},
		{registry.Entry{Signed: true, CheckedAt: ago(3 * time.Hour)}, true},
		{registry.Entry{Signed: true, CheckedAt: "unreadable"}, true},
		{registry.Entry{Signed: false, CheckedAt: ago(3 * time.Hour)}, false},
	} {
		if got := isOverdue(c.entry, 2*time.Hour); got != c.want {
			t.Errorf("signed %t, checked at %s: got %t", c.entry.Signed, c.entry.CheckedAt, got)
		}
	}
}

func TestAPatternThatNamesNoDomainIsWarnedOf(t *testing.T) {
	report := &reports.Report{Launch: reports.Launch{Env: map[string]string{"WIKI_URL": "https://wiki.corp.test"}}}
	for pattern, want := range map[string]int{"*": 1, "https://*.com/api": 1, "*.corp.test": 0} {
		rights := reports.Permissions{
			Network:      []string{"wiki.corp.test:443"},
			Private:      []string{"*.eu.corp.test"},
			UserSettings: map[string]string{"WIKI_URL": pattern},
		}
		if notes := openPatternNotes(report, rights); len(notes) != want {
			t.Errorf("%s: %v", pattern, notes)
		}
		if notes := unmatchableNotes(rights); (len(notes) > 0) != strings.Contains(pattern, ".com") {
			t.Errorf("%s, with a private right: %v", pattern, notes)
		}
	}
}
