package pipeline

import (
	"encoding/json"
	"slices"
	"testing"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func entryFrom(same, latest, ranIn string) storedEntry {
	digests := reports.Digests{Source: "a", Surface: "b"}
	return storedEntry{
		Entry:  registry.Entry{Name: "notes", Version: "1.2.0"},
		report: &reports.Report{Source: "npm:notes", Sandbox: ranIn, Digests: digests},
		recipe: &recipe.Recipe{Same: same, Latest: latest},
	}
}

func TestAnUpdateIsToldFromDrift(t *testing.T) {
	for _, c := range []struct{ same, latest, version, want string }{
		{"npm:notes@1.2.0", "npm:notes", "1.3.0", reports.Update},
		{"npm:notes@1.2.0", "npm:notes", "1.2.0", reports.Drift},
		{"git+https://git.test/notes#main:server2", "", "1.3.0", reports.Update},
		{"git+https://git.test/notes#v1.2.0", "", "1.3.0", reports.Drift},
		{"/srv/notes", "", "1.3.0", reports.Drift},
	} {
		if got, _ := entryFrom(c.same, c.latest, sandbox.Native).describeCandidate(c.version); got != c.want {
			t.Errorf("%s now gives %s: got %s, want %s", c.same, c.version, got, c.want)
		}
	}
}

func TestOnlyAHostedServersSurfaceTellsThatItChanged(t *testing.T) {
	otherSurface := reports.Digests{Source: "a", Surface: "c"}
	if entryFrom("", "", sandbox.Native).differsFrom(otherSurface) {
		t.Error("a package that is only pinned has no surface yet, and is taken to differ")
	}
	if !entryFrom("", "", "").differsFrom(otherSurface) {
		t.Error("a hosted server lists something else, and is taken to be the same")
	}
	if !entryFrom("", "", sandbox.Native).differsFrom(reports.Digests{Source: "d", Surface: "b"}) {
		t.Error("other source is taken to be the same")
	}
}

func TestAnOlderReleaseIsNoUpdate(t *testing.T) {
	for version, want := range map[string]bool{"1.1.9": false, "1.2.0": true, "1.10.0": true} {
		if got := entryFrom("", "", sandbox.Native).isSameOrOlderThan(version); got != want {
			t.Errorf("1.2.0 against %s: got %t", version, got)
		}
	}
}

func TestAnEntryIsNotRunAgainBehindAWeakerSandbox(t *testing.T) {
	for _, c := range []struct {
		kind, strength, wantKind string
		wantOwnKernel            bool
	}{
		{sandbox.Native, sandbox.SharedKernel, "", false},
		{sandbox.Docker, sandbox.SharedKernel, "", false},
		{sandbox.GVisor, sandbox.OwnKernel, sandbox.GVisor, false},
		{sandbox.Docker, sandbox.OwnKernel, sandbox.Docker, true},
	} {
		stored := entryFrom("npm:notes@1.2.0", "", c.kind)
		stored.report.Isolation = &reports.Isolation{Strength: c.strength}
		if s := stored.resubmit("npm:notes"); s.Sandbox != c.wantKind || s.OwnKernel != c.wantOwnKernel {
			t.Errorf("%s, %s: it asks for %q, own kernel %t", c.kind, c.strength, s.Sandbox, s.OwnKernel)
		}
	}
}

func TestWhatARescanRevokesFor(t *testing.T) {
	known := []reports.Finding{{Rule: "decoy-read", Severity: reports.Critical, Tool: "waived"}}
	for name, c := range map[string]struct {
		finding reports.Finding
		want    bool
	}{
		"new theft":       {reports.Finding{Rule: "decoy-read", Severity: reports.Critical, Tool: "other"}, true},
		"known theft":     {known[0], false},
		"not critical":    {reports.Finding{Rule: "decoy-read", Severity: reports.High, Tool: "other"}, false},
		"a vulnerability": {reports.Finding{Rule: "known-vulnerability", Severity: reports.Critical}, false},
	} {
		if got := isNewHostility(c.finding, known); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhichAlertsARescanSends(t *testing.T) {
	result := func(revoked bool, fate string) reports.RescanResult {
		return reports.RescanResult{
			Name:    "notes",
			Revoked: revoked,
			Changes: []reports.Change{
				{Kind: "finding", Message: "it reads a key"},
				{Kind: "right", Message: "it needs a host"},
				{Kind: reports.Update, Message: "1.3.0 has been released; " + fate},
				{Kind: "file", Message: "edited server.js"},
			},
			Candidates: []reports.Candidate{{Image: "sha256:1"}},
		}
	}
	held := alertsOf(result(false, "it is held"))
	want := []string{"finding", "right", "update"}
	if got := kindsOf(t, held); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	revoked := alertsOf(result(true, "it is rejected"))
	want = []string{"revoked", "update"}
	if got := kindsOf(t, revoked); !slices.Equal(got, want) {
		t.Fatalf("after a revocation: got %q, want %q", got, want)
	}
	if held[2].Key != revoked[1].Key {
		t.Error("a decision on an update would send its alert again")
	}
}

func kindsOf(t *testing.T, alerts []registry.Alert) []string {
	t.Helper()
	var kinds []string
	for _, alert := range alerts {
		var body struct{ Kind string }
		if err := json.Unmarshal([]byte(alert.Body), &body); err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, body.Kind)
	}
	return kinds
}
