package scanners

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/scanners/internal/filescan"
)

// fakeScan is a sandbox.Runner that always gives one result, and notes what it was asked to run.
type fakeScan struct {
	result sandbox.Result
	runs   []sandbox.Spec
	folder string
}

func newFakeScan(t *testing.T, status int, stdout string) *fakeScan {
	ending := sandbox.Ending{Reason: sandbox.Exited, Status: status}
	return &fakeScan{result: sandbox.Result{Ending: ending, Stdout: []byte(stdout)}, folder: t.TempDir()}
}

func (f *fakeScan) Run(_ context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	f.runs = append(f.runs, spec)
	return f.result, nil
}

// files calls Files with a helper whose content is build.
func (f *fakeScan) files(t *testing.T, build string, wholeImage bool) (FileResult, error) {
	t.Helper()
	helper := filepath.Join(f.folder, "vet-scan")
	if err := os.WriteFile(helper, []byte(build), 0o600); err != nil {
		t.Fatal(err)
	}
	program := sandbox.Program{Image: empty.Image, Layers: []string{f.folder}, App: f.folder, WholeImage: wholeImage}
	return Files(t.Context(), f, sandbox.Limits{}, helper, f.folder, "notes", program)
}

const cleanScan = `{"Schema": "` + filescan.Schema + `", "Files": 3}`

func TestFilesAreScannedAgainOnlyByAnotherHelper(t *testing.T) {
	scan := newFakeScan(t, 0, cleanScan)
	for _, step := range []struct {
		build string
		runs  int
	}{{"one", 1}, {"one", 1}, {"two", 2}} {
		result, err := scan.files(t, step.build, false)
		if err != nil || result.Files != 3 || len(scan.runs) != step.runs {
			t.Fatalf("%+v: got %+v, %v after %d runs", step, result, err, len(scan.runs))
		}
	}
}

func TestFailedScanIsAGapAndIsNotCached(t *testing.T) {
	for name, scan := range map[string]*fakeScan{
		"crash":   newFakeScan(t, 2, cleanScan),
		"garbage": newFakeScan(t, 0, "{"),
		"own gap": newFakeScan(t, 0, `{"Schema": "`+filescan.Schema+`", "Gaps": ["a.js was not parsed"]}`),
	} {
		for attempt := 1; attempt <= 2; attempt++ {
			result, err := scan.files(t, "one", false)
			if err != nil || len(result.Gaps) != 1 || len(scan.runs) != attempt {
				t.Errorf("%s: got %+v, %v after %d runs", name, result, err, len(scan.runs))
			}
		}
	}
}

func TestHelperOfAnotherVersionIsAnError(t *testing.T) {
	_, err := newFakeScan(t, 0, `{"Schema": "other"}`).files(t, "one", false)
	if err == nil || !strings.Contains(err.Error(), "another version of vet") {
		t.Errorf("got %v", err)
	}
}

func TestWholeImageSharesNoCodeCache(t *testing.T) {
	isCache := func(m sandbox.Mount) bool { return m.Path == filescan.CachePath }
	for _, wholeImage := range []bool{false, true} {
		scan := newFakeScan(t, 0, cleanScan)
		if _, err := scan.files(t, "one", wholeImage); err != nil {
			t.Fatal(err)
		}
		if mounts := scan.runs[0].Mounts; slices.ContainsFunc(mounts, isCache) == wholeImage {
			t.Errorf("whole image: %t, with the mounts %+v", wholeImage, mounts)
		}
	}
}
