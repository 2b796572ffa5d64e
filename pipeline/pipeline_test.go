package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// newPipeline returns a pipeline with a real registry in a temporary folder.
func newPipeline(t *testing.T) *Pipeline {
	t.Helper()
	home := t.TempDir()
	r, err := registry.Open(t.Context(), home, "tester", registry.Storage{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return &Pipeline{Home: Home(home), Policy: policy.Default(), Registry: r, History: r, Progress: func(string) {}}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// cleanEvidence returns that of a server with these findings and no rights.
func cleanEvidence(t *testing.T, findings ...reports.Finding) evidence {
	t.Helper()
	found := evidence{Submission: testenv.Submission(t, "notes", "1.0")}
	found.Report.Permissions = reports.Permissions{}
	found.Report.Findings = findings
	return found
}

func TestWhatIsJudgedStoredAndSigned(t *testing.T) {
	stale := reports.Finding{Rule: "stale-lock", Severity: reports.Critical}
	hostile := reports.Finding{Rule: "decoy-read", Severity: reports.Critical}
	for name, c := range map[string]struct {
		findings                      []reports.Finding
		dryRun, staleLock, fromRescan bool
		want                          string // the verdict, the status, and whether it is signed
	}{
		"clean":             {want: "pass approved true"},
		"a dry run":         {dryRun: true, want: "pass  false"},
		"found upstream":    {fromRescan: true, want: "review held false"},
		"hostile":           {findings: []reports.Finding{hostile}, want: "reject rejected false"},
		"stale":             {findings: []reports.Finding{stale}, staleLock: true, want: "reject  false"},
		"stale, no finding": {staleLock: true, want: "reject  false"},
		"stale and hostile": {
			findings: []reports.Finding{stale, hostile}, staleLock: true, want: "reject rejected false",
		},
	} {
		p := newPipeline(t)
		if c.dryRun {
			p.Registry = nil
		}
		found := cleanEvidence(t, c.findings...)
		found.staleLock = c.staleLock
		found.fromRescan = c.fromRescan
		id, err := p.conclude(t.Context(), found)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		report := found.Report
		if got := fmt.Sprintf("%s %s %t", report.Verdict, report.Status, report.Signed); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if (id != 0) != (report.Status != "") {
			t.Errorf("%s: the id is %d, and the status %q", name, id, report.Status)
		}
	}
}

func TestAWorkersEvidenceIsStoredWholeAndOnce(t *testing.T) {
	p := newPipeline(t)
	_, store := p.Registry.Stores()
	found := cleanEvidence(t)
	found.Recipe = []byte(`{"Name": "notes"}`)
	outcome, err := storeEvidence(store, found)
	if err != nil {
		t.Fatal(err)
	}
	task := p.NewTask(Request{Target: "npm:notes"})
	for range 2 {
		if id, err := p.Conclude(t.Context(), task, outcome); id != 1 || err != nil {
			t.Fatalf("it is entry %d: %v", id, err)
		}
	}
	entry, err := p.Registry.Find(t.Context(), "notes")
	if err != nil {
		t.Fatal(err)
	}
	if recipe, err := p.Registry.Recipe(entry); string(recipe) != string(found.Recipe) {
		t.Errorf("its recipe is %q: %v", recipe, err)
	}
}

func TestATaskHoldsNoCredential(t *testing.T) {
	request := Request{Env: []string{"NOTES_TOKEN=hunter2hunter2"}, Args: []string{"--password", "hunter2hunter2"}}
	got := (&Pipeline{}).NewTask(request).Request
	if text := fmt.Sprint(got.Env, got.Args); text != "[NOTES_TOKEN=${NOTES_TOKEN}] [--password ${PASSWORD}]" {
		t.Errorf("it holds %s", text)
	}
}

func TestAWorkerTellsAFaultySubmissionFromAFailingStore(t *testing.T) {
	p := newPipeline(t)
	_, store := p.Registry.Stores()
	perform := func(task Task) (Outcome, error) { return Perform(t.Context(), p.Home, store, task, nil, p.Progress) }

	if outcome, err := perform(Task{Schema: "vet.task/v2"}); err != nil || !strings.Contains(outcome.Error, "upgrade") {
		t.Errorf("a newer task: %q, %v", outcome.Error, err)
	}
	badName := p.NewTask(Request{Target: "npm:notes", Name: "no;name"})
	if outcome, err := perform(badName); err != nil || !strings.Contains(outcome.Error, "cannot be a name") {
		t.Errorf("a bad name: %q, %v", outcome.Error, err)
	}
	absentImage := p.NewTask(Request{})
	absentImage.Step = stepAgain
	absentImage.Old = cleanEvidence(t).Report
	if outcome, err := perform(absentImage); err == nil || outcome.Error != "" {
		t.Errorf("an image that the store lacks: %q, %v", outcome.Error, err)
	}
}

func TestWhatIsWrongWithARequest(t *testing.T) {
	for want, request := range map[string]Request{
		"<nil>":               {Name: "@team/notes 2", Sandbox: "gvisor", Env: []string{"KEY"}},
		"cannot be a name":    {Name: "../notes"},
		`nnn…" cannot be`:     {Name: strings.Repeat("n", 215)},
		"there is no sandbox": {Sandbox: "chroot"},
		"--env takes":         {Env: []string{"=value"}},
		"--header takes":      {Headers: []string{"Authorization: Bearer abc"}},
	} {
		if got := fmt.Sprint(request.Check()); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhichLockASubmissionIsCheckedAgainst(t *testing.T) {
	file := writeFile(t, pinning.LockName, `{"schema": "vet.lock/v1", "name": "locked"}`)
	locked := filepath.Dir(file)
	for _, c := range []struct {
		target string
		use    LockUse
		want   string
	}{
		{locked, CheckLock, "locked"},
		{locked, RequireLock, "locked"},
		{locked, WriteLock, "none"},
		{locked, IgnoreLock, "none"},
		{t.TempDir(), CheckLock, "none"},
		{t.TempDir(), RequireLock, "has no vet.lock"},
		{"npm:notes", CheckLock, "none"},
		{"npm:notes", RequireLock, "is not a folder"},
		{file, WriteLock, "is not a folder"},
		{"./absent", RequireLock, "none"},
	} {
		s, err := newSubmission(Request{Target: c.target, Lock: c.use}).checked(confine.ForOwnUser(t.Context()))
		got := "none"
		if err != nil {
			got = err.Error()
		} else if s.lock != nil {
			got = s.lock.Name
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with use %d: got %q, want %q", c.target, c.use, got, c.want)
		}
	}
	confined := confine.To(t.Context(), confine.Bounds{})
	if s, err := newSubmission(Request{Target: locked}).checked(confined); s.lock != nil || err != nil {
		t.Errorf("the service read a lock of its own machine: %v", err)
	}
}

func TestAStageThatFailsStopsTheOther(t *testing.T) {
	broken := errors.New("broken")
	fails := func(context.Context, pinnedServer) (int, error) { return 0, broken }
	waits := func(ctx context.Context, _ pinnedServer) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	if _, _, err := sideBySide(t.Context(), pinnedServer{}, waits, fails); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestWhenAPythonPackageGetsOlderDependencies(t *testing.T) {
	for name, c := range map[string]struct {
		source, surface string
		gap             reports.GapKind
		severity        reports.Severity
		want            bool
	}{
		"broken by a dependency": {"pypi:notes", "", reports.GapDependencies, reports.Medium, true},
		"broken otherwise":       {"pypi:notes", "", reports.GapNotStarted, reports.Medium, false},
		"not from PyPI":          {"folder:/notes", "", reports.GapDependencies, reports.Medium, false},
		"it started":             {"pypi:notes", "sha256:1", reports.GapDependencies, reports.Medium, false},
		"something grave":        {"pypi:notes", "", reports.GapDependencies, reports.High, false},
	} {
		report := &reports.Report{Source: c.source, Findings: []reports.Finding{{Severity: c.severity}}}
		report.Digests.Surface = c.surface
		report.Coverage.AddGaps(reports.Gap{Kind: c.gap, Message: "it never started\n  | ImportError: no"})
		if got := needsOlderDependencies(report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestEveryRuleHasItsOwnIDAndIsExplained(t *testing.T) {
	rules := Rules()
	if !slices.ContainsFunc(rules, func(rule reports.Rule) bool { return rule.ID == "stale-lock" }) {
		t.Error("stale-lock is missing")
	}
	for i, rule := range rules {
		if i > 0 && rules[i-1].ID >= rule.ID {
			t.Errorf("%s follows %s", rule.ID, rules[i-1].ID)
		}
		if rule.Severity.Rank() < 0 || slices.Contains([]string{rule.Summary, rule.Risk, rule.Example, rule.Fix}, "") {
			t.Errorf("%s lacks a severity, summary, risk, example or fix", rule.ID)
		}
	}
}
