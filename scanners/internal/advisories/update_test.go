package advisories

import (
	"archive/zip"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

const (
	affectsNotes = `"affected": [{"package": {"ecosystem": "npm", "name": "notes"}, "versions": ["1.0.0"]}]`
	malware      = `{"id": "MAL-1", ` + affectsNotes + `}`
	withdrawn    = `{"id": "MAL-1", "withdrawn": "2026-01-01T00:00:00Z", ` + affectsNotes + `}`
)

func newStore(t *testing.T) Store { return Store(filepath.Join(t.TempDir(), "advisories.db")) }

// folderOf writes records to a new folder, in order of name.
func folderOf(t *testing.T, records ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i, content := range records {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%d.json", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// checkNotes returns how many findings the package notes has, and when each ecosystem was updated.
func checkNotes(t *testing.T, store Store) (int, map[string]time.Time) {
	t.Helper()
	notes := reports.Package{Ecosystem: reports.Npm, Name: "notes", Version: "1.0.0"}
	findings, updated, err := store.Check(t.Context(), notes, []reports.Package{notes})
	if err != nil {
		t.Fatal(err)
	}
	return len(findings), updated
}

func TestUpdatesAreWholeOrNothing(t *testing.T) {
	store := newStore(t)
	for _, step := range []struct {
		name     string
		records  []string
		fails    bool
		findings int
	}{
		{"no records", nil, true, 0},
		{"a record", []string{malware}, false, 1},
		{"its withdrawal, and then no record", []string{withdrawn, `{}`}, true, 1},
		{"its withdrawal", []string{withdrawn}, false, 0},
	} {
		_, err := store.Update(t.Context(), folderOf(t, step.records...), nil)
		if findings, _ := checkNotes(t, store); (err != nil) != step.fails || findings != step.findings {
			t.Errorf("%s: got %d findings, and the error %v", step.name, findings, err)
		}
	}
}

func TestLocalCopyIsAsFreshAsItsFile(t *testing.T) {
	store := newStore(t)
	folder := folderOf(t, malware)
	for _, step := range []struct{ written, want int64 }{{2000, 2000}, {1000, 2000}, {3000, 3000}} {
		if err := os.Chtimes(folder, time.Time{}, time.Unix(step.written, 0)); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Update(t.Context(), folder, nil); err != nil {
			t.Fatal(err)
		}
		if _, updated := checkNotes(t, store); updated[reports.Npm].Unix() != step.want {
			t.Errorf("%+v: got %v", step, updated)
		}
	}
}

func TestMirrorMayLackAnEcosystem(t *testing.T) {
	serveArchive := func(folder string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			archive := zip.NewWriter(w)
			if err := errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()); err != nil {
				t.Error(err)
			}
		}
	}
	routes := http.NewServeMux()
	routes.Handle("/npm/all.zip", serveArchive(folderOf(t, malware)))
	routes.Handle("/Go/all.zip", serveArchive(folderOf(t)))
	mirror := httptest.NewServer(routes)
	defer mirror.Close()

	counts, err := newStore(t).Update(t.Context(), mirror.URL, func(string) {})
	if want := map[string]int{reports.Npm: 1, reports.Go: 0}; err != nil || !maps.Equal(counts, want) {
		t.Errorf("got %v, %v", counts, err)
	}
}
