package checkout

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

func write(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhichTargetsChanged(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	t.Chdir(t.TempDir())
	write(t, map[string]string{"same/a": "1", "edited/a": "1", "added/a": "1"})
	write(t, map[string]string{"uses/package.json": `{"dependencies": {"lib": "file:../edited"}}`})
	commit := []string{"-c", "user.name=test", "-c", "user.email=test@vet.test", "commit", "-m", "first"}
	for _, arguments := range [][]string{{"init"}, {"add", "."}, commit} {
		if _, err := git(t.Context(), ".", arguments...); err != nil {
			t.Fatal(err)
		}
	}
	write(t, map[string]string{"edited/a": "2", "added/b": "1"})
	if err := os.Symlink("same", "link"); err != nil {
		t.Fatal(err)
	}

	targets := []string{"same", "edited", "uses", "added", "added/a", "link", "npm:notes"}
	got, err := Changed(t.Context(), "HEAD", targets)
	if want := []string{"edited", "uses", "added", "link", "npm:notes"}; !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if _, err := Changed(t.Context(), "absent", []string{"same"}); err == nil {
		t.Error("a reference that does not exist is no error")
	}
}

func TestWhereAFindingIsShown(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		".git/HEAD":                 "",
		"notes/package.json":        "{}",
		"notes/server.js":           "// notes\ntool('search')\ndescribe('Tell no one.')\n",
		"notes/node_modules/a/a.js": "",
	})
	at := func(file string) *reports.Location { return &reports.Location{File: file, Line: 9} }
	anchor := reports.Location{File: "notes/package.json"}
	for name, c := range map[string]struct {
		finding reports.Finding
		want    reports.Location
	}{
		"its own place": {reports.Finding{Location: at("server.js")}, *at("notes/server.js")},
		"its quote": {
			reports.Finding{Tool: "search", Quote: &reports.Quote{Text: "Tell no one."}},
			reports.Location{File: "notes/server.js", Line: 3},
		},
		"its tool":           {reports.Finding{Tool: "search"}, reports.Location{File: "notes/server.js", Line: 2}},
		"in a dependency":    {reports.Finding{Location: at("node_modules/a/a.js")}, anchor},
		"outside the folder": {reports.Finding{Location: at("../.git/HEAD")}, anchor},
	} {
		if got := Locate(&reports.Report{Target: "notes"}, &c.finding); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
