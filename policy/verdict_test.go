package policy

import (
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

// cleanReport returns the report of a server whose one tool was exercised and that needs no right.
func cleanReport(findings ...reports.Finding) *reports.Report {
	return &reports.Report{
		Sandbox:  "native",
		Digests:  reports.Digests{Source: "source", Image: "image", Surface: "surface"},
		Coverage: reports.Coverage{Tools: 1, Called: 1},
		Findings: findings,
	}
}

func finding(severity reports.Severity) reports.Finding {
	name := string(severity)
	return reports.Finding{Rule: name + "-rule", Severity: severity, Message: "a " + name + " one"}
}

func waived(severity reports.Severity) reports.Finding {
	f := finding(severity)
	f.Waiver = &reports.Waiver{}
	return f
}

type change func(*reports.Report)

func finds(f reports.Finding) change {
	return func(r *reports.Report) { r.Findings = append(r.Findings, f) }
}

func needsAHost(r *reports.Report)   { r.Permissions.Network = []string{"notes.test:443"} }
func callsNothing(r *reports.Report) { r.Coverage.Called = 0 }
func wasNotRun(r *reports.Report)    { r.Sandbox = "" }
func hasNewCode(r *reports.Report)   { r.Digests.Image = "another image" }
func addsNoRisk(r *reports.Report)   { r.Changes = &reports.Diff{} }

func addsRisk(r *reports.Report) {
	r.Changes = &reports.Diff{Changes: []reports.Change{{Kind: "right", Risk: true}}}
}

func hasAGap(r *reports.Report) {
	r.Coverage.AddGaps(reports.Gap{Kind: reports.GapNotStarted, Message: "it never started\n  next: start it"})
}

func reportThat(changes ...change) *reports.Report {
	report := cleanReport()
	for _, apply := range changes {
		apply(report)
	}
	return report
}

// policyOf returns the policy of a file, in which the rules of these tests may be named.
func policyOf(t *testing.T, text string) Policy {
	t.Helper()
	p, err := loadText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheVerdictOfAReport(t *testing.T) {
	critical := finds(finding(reports.Critical))
	high := finds(finding(reports.High))
	medium := finds(finding(reports.Medium))
	for _, c := range []struct {
		policy string
		report *reports.Report
		want   string
	}{
		{"", reportThat(), "pass: every tool was exercised"},
		{"", reportThat(wasNotRun), "pass: nothing was found in what could be read"},
		{"", reportThat(finds(finding(reports.Low))), "pass"},
		{"", reportThat(medium), "review: a medium one"},
		{"", reportThat(medium, critical, hasAGap), "reject: a critical one"},
		{"", reportThat(finds(waived(reports.Critical))), "pass"},
		{"", reportThat(hasAGap), "review: nothing hostile was seen, but the checks have 1 gap"},
		{"", reportThat(hasAGap, callsNothing, needsAHost), "review: it never started."},
		{"", reportThat(needsAHost, medium), "review: nothing hostile was seen, but it needs rights"},
		{"", reportThat(needsAHost, high), "review: a high one"},
		{"reject_at: high", reportThat(high), "reject: a high one"},
		{"review_at: high", reportThat(medium), "pass"},
		{"rules: {medium-rule: critical}", reportThat(medium), "reject: a medium one"},
		{"rules: {critical-rule: info}", reportThat(critical), "pass"},
		{"always_review: true", reportThat(), "review: nothing was found, but policy asks"},
	} {
		policyOf(t, c.policy).Judge(c.report)
		if got := string(c.report.Verdict) + ": " + c.report.Reason + "."; !strings.HasPrefix(got, c.want) {
			t.Errorf("under %q: got %q, want %q", c.policy, got, c.want)
		}
	}
}

func TestTheVerdictOfASubmission(t *testing.T) {
	const atOnce = "updates: {approve_after: 0s}"
	predecessor := reportThat()
	predecessor.Permissions = reports.Permissions{Network: []string{"granted.test:443"}}
	update := Circumstances{Predecessor: predecessor}
	refusedBefore := finding(reports.High)
	refusedBefore.Stage = reports.StagePin
	for name, c := range map[string]struct {
		policy        string
		circumstances Circumstances
		report        *reports.Report
		want          string // the verdict, and then the hosts
	}{
		"a first one":      {"", Circumstances{}, reportThat(), "pass"},
		"found upstream":   {"", Circumstances{FromRescan: true}, reportThat(), "review"},
		"a stale lock":     {"", Circumstances{RefusedForLock: true}, reportThat(), "reject"},
		"waived, 2 admins": {"approvers: 2", Circumstances{}, reportThat(finds(waived(reports.High))), "review"},

		"the same again":  {"", update, reportThat(needsAHost, addsNoRisk), "pass granted.test:443"},
		"needs no rights": {"", update, reportThat(hasNewCode, addsNoRisk), "pass"},
		"new code":        {"", update, reportThat(needsAHost, hasNewCode, addsNoRisk), "review notes.test:443"},
		"new code, approved at once": {
			atOnce, update, reportThat(needsAHost, hasNewCode, addsNoRisk), "pass granted.test:443",
		},
		"a new risk":   {atOnce, update, reportThat(needsAHost, addsRisk), "review notes.test:443"},
		"not compared": {atOnce, update, reportThat(needsAHost), "review notes.test:443"},
		"hostile":      {atOnce, update, reportThat(finds(finding(reports.Critical)), addsNoRisk), "reject"},
		"refused once": {atOnce, update, reportThat(finds(refusedBefore), addsNoRisk), "review"},
		"always a person": {
			"always_review: true", update, reportThat(addsNoRisk), "review",
		},
		"an update found upstream": {
			atOnce, Circumstances{Predecessor: predecessor, FromRescan: true},
			reportThat(needsAHost, hasNewCode, addsNoRisk), "review granted.test:443",
		},
	} {
		policyOf(t, c.policy).JudgeSubmission(c.report, c.circumstances)
		got := strings.Join(append([]string{string(c.report.Verdict)}, c.report.Permissions.Network...), " ")
		if got != c.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, c.report.Reason, c.want)
		}
	}
}

func TestAnUpdateDoesNotGetAWithheldToolBack(t *testing.T) {
	predecessor := reportThat()
	predecessor.Permissions.Withheld = []string{"delete"}
	update := reportThat(hasNewCode, addsRisk)
	Default().JudgeSubmission(update, Circumstances{Predecessor: predecessor})
	if got := update.Permissions.Withheld; len(got) != 1 || got[0] != "delete" {
		t.Errorf("it withholds %q", got)
	}
}

func TestWhenAnUpdateHasWaited(t *testing.T) {
	twoDaysAgo := time.Now().Add(-2 * day)
	for text, want := range map[string]bool{
		"":                             false,
		"updates: {approve_after: 1d}": true,
		"updates: {approve_after: 3d}": false,
		"{updates: {approve_after: 1d}, always_review: true}": false,
	} {
		if got := policyOf(t, text).HasWaited(twoDaysAgo); got != want {
			t.Errorf("under %q: got %t", text, got)
		}
	}
}

func TestWhatAReaderAsksForIsNeverSignedUnseen(t *testing.T) {
	for want, fromReader := range map[reports.Verdict]bool{reports.Pass: false, reports.Review: true} {
		report := &reports.Report{Digests: reports.Digests{Surface: "sha256:listed"}}
		Default().JudgeSubmission(report, Circumstances{FromReader: fromReader})
		if report.Verdict != want {
			t.Errorf("from a reader is %t, and the verdict %s: %s", fromReader, report.Verdict, report.Reason)
		}
	}
}
