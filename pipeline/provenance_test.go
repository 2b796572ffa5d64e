package pipeline

import (
	"encoding/json"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

func publishedBy(repository string) *reports.Provenance {
	return &reports.Provenance{Status: reports.ProvenanceVerified, Repository: repository}
}

// concludeWith stores a release that has some provenance, and that needs no right.
func concludeWith(t *testing.T, p *Pipeline, version string, provenance *reports.Provenance) *reports.Report {
	t.Helper()
	found := evidence{Submission: testenv.Submission(t, "notes", version)}
	found.Report.Provenance = provenance
	found.Report.Permissions = reports.Permissions{}
	found.Report.Findings = nil
	if _, err := p.conclude(t.Context(), found); err != nil {
		t.Fatal(err)
	}
	return found.Report
}

func TestOnlyAnUpdateFromTheSamePublisherIsHarmless(t *testing.T) {
	none := &reports.Provenance{Status: reports.ProvenanceNone}
	for name, c := range map[string]struct {
		approved, update *reports.Provenance
		want             bool
	}{
		"the same":          {publishedBy("acme"), publishedBy("acme"), true},
		"an upgrade of vet": {nil, none, true},
		"gained":            {none, publishedBy("acme"), true},
		"lost":              {publishedBy("acme"), none, false},
		"changed":           {publishedBy("acme"), publishedBy("eve"), false},
		"unchecked":         {publishedBy("acme"), &reports.Provenance{Status: reports.ProvenanceUnchecked}, false},
	} {
		p := newPipeline(t)
		// Milder severities must not make it harmless.
		p.Policy.Rules = map[string]reports.Severity{"provenance-lost": reports.Low, "publisher-changed": reports.Low}
		concludeWith(t, p, "1.0", c.approved)
		update := concludeWith(t, p, "1.1", c.update)
		if policy.IsHarmless(update) != c.want {
			t.Errorf("%s: the changes are %+v", name, update.Changes)
		}
	}
}

func TestWhatARescanMakesOfTheApprovedReleasesProvenance(t *testing.T) {
	unchecked := &reports.Provenance{Status: reports.ProvenanceUnchecked, Detail: "no answer"}
	for name, c := range map[string]struct {
		now           *reports.Provenance
		status, fault string
	}{
		"the same":  {publishedBy("acme"), reports.Unchanged, ""},
		"changed":   {publishedBy("eve"), reports.Drift, ""},
		"unchecked": {unchecked, reports.Unchanged, "could not be checked: no answer"},
	} {
		check := &entryCheck{stored: entryFrom("npm:notes@1.0.0", "npm:notes", "native")}
		check.stored.report.Provenance = publishedBy("acme")
		check.result.Status = reports.Unchanged
		resolved := *check.stored.report
		resolved.Version = check.stored.Version
		resolved.Provenance = c.now
		check.checkOwnProvenance(&resolved)
		result := check.result
		fault := strings.Join(result.Errors, "")
		hasItsFault := strings.HasSuffix(fault, c.fault) && (fault == "") == (c.fault == "")
		if result.Status != c.status || result.NeedsPerson != (c.status == reports.Drift) || !hasItsFault {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestWhenAHeldCandidateIsVettedAgain(t *testing.T) {
	unchecked := &reports.Provenance{Status: reports.ProvenanceUnchecked}
	for name, c := range map[string]struct {
		vetted, now *reports.Provenance
		want        bool
	}{
		"the same":          {publishedBy("acme"), publishedBy("acme"), false},
		"in an outage":      {publishedBy("acme"), unchecked, false},
		"an upgrade of vet": {nil, publishedBy("acme"), false},
		"after an outage":   {unchecked, publishedBy("acme"), true},
		"lost as it waits":  {publishedBy("acme"), &reports.Provenance{Status: reports.ProvenanceNone}, true},
		"changed":           {publishedBy("acme"), publishedBy("eve"), true},
	} {
		p := newPipeline(t)
		p.Policy.AlwaysReview = true
		resolved := *concludeWith(t, p, "1.1", c.vetted)
		resolved.Provenance = c.now
		held, err := p.Registry.Find(t.Context(), "notes")
		if err != nil {
			t.Fatal(err)
		}
		got, err := (&entryCheck{pipeline: p}).hasOutdatedProvenance(t.Context(), held, &resolved)
		if got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestAWorkerIsSentTheRootAndHandsInTheProvenance(t *testing.T) {
	p := newPipeline(t)
	p.Policy.Provenance.TrustedRoot = writeFile(t, "root.json", "the root")
	sent, err := json.Marshal(p.NewTask(Request{Target: "npm:notes"}))
	if err != nil {
		t.Fatal(err)
	}
	var task Task
	if err := json.Unmarshal(sent, &task); err != nil {
		t.Fatal(err)
	}
	if root, err := task.TrustedRoot.read(); string(root) != "the root" {
		t.Errorf("the task has the root %q: %v", root, err)
	}
	outcome := honestOutcome(t, p)
	outcome.Report.Provenance = &reports.Provenance{Status: reports.ProvenanceInvalid}
	if _, err := p.Conclude(t.Context(), task, outcome); err != nil {
		t.Fatal(err)
	}
	if reason := outcome.Report.Reason; !strings.Contains(reason, "its provenance is invalid") {
		t.Errorf("the reason is %q", reason)
	}
}
