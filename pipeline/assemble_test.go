package pipeline

import (
	"fmt"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/hosted"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

func TestTheRequestsWordCountsOverThePackages(t *testing.T) {
	pinned := &pinning.Pinned{
		Name:     "notes",
		Version:  "1.0",
		Origin:   "folder:/work",
		Same:     "/work",
		Manifest: &manifest.Manifest{Owner: "authors"},
	}
	for _, c := range []struct {
		s    submission
		want identity
	}{
		{submission{Request: Request{DefaultOwner: "me"}}, identity{"notes", "1.0", "folder:/work", "authors"}},
		{submission{Request: Request{Name: "n", Owner: "team"}}, identity{"n", "1.0", "folder:/work", "team"}},
		{
			submission{Request: Request{Target: "/work"}, uploadedAs: "upload:me/work"},
			identity{"notes", "1.0", "upload:me/work", "authors"},
		},
		{ // an upload whose vet.yaml names another source
			submission{Request: Request{Target: "/elsewhere"}, uploadedAs: "upload:me/work"},
			identity{"notes", "1.0", "folder:/work", "authors"},
		},
	} {
		if got := identify(c.s, pinned); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestTheReplayCommandHoldsNoCredentialAndNothingInferred(t *testing.T) {
	request := Request{
		Target: "git+https://me:hunter2@git.test/notes",
		Seed:   7,
		Env:    []string{"NOTES_TOKEN=hunter2"},
		Args:   []string{"--root", "/my notes"},
	}
	plan := launch.New(sandbox.Program{App: t.TempDir()}, &manifest.Manifest{}, request.Env, request.Args)
	plan.Args = append(plan.Args, "--stdio")
	got := replayCommand(newSubmission(request), runResult{sandbox: sandbox.GVisor, launch: plan})
	want := "vet submit git+https://git.test/notes --dry-run --seed 7 --sandbox gvisor " +
		"--env 'NOTES_TOKEN=${NOTES_TOKEN}' -- --root '/my notes'"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAHostedServersReportHasItsListingAndNoVerdict(t *testing.T) {
	pinned := pinnedServer{Pinned: &pinning.Pinned{Remote: "https://notes.test/mcp"}}
	seen := runResult{listing: hosted.Listing{
		Surface: []byte(`{"tools": [{"name": "read"}, {"name": "write"}]}`),
		Gaps:    reports.GapsOf(reports.GapHosted, "unseen"),
	}}
	report := assemble(submission{}, pinned, scanResult{}, seen)
	if report.Coverage.Tools != 2 || !report.Coverage.HasGap(reports.GapHosted) || report.Digests.Surface == "" {
		t.Errorf("its coverage is %+v, and its surface %q", report.Coverage, report.Digests.Surface)
	}
	if report.Verdict != "" || report.Sandbox != "" {
		t.Errorf("it has the verdict %q and the sandbox %q", report.Verdict, report.Sandbox)
	}
}

func TestFilesThatWereNotScannedAreAGap(t *testing.T) {
	report := &reports.Report{}
	addFiles(report, scanners.FileResult{Files: 3, Gaps: []string{"a.js was not read"}})
	want := []reports.Gap{{Kind: reports.GapFiles, Message: "a.js was not read"}}
	if got := report.Coverage.AllGaps(); fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("got %#v", got)
	}
}
