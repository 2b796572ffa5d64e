package lockfile

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/reports"
)

func exampleLock() *Lock {
	var report reports.Report
	report.Name = "notes"
	report.Version = "1.0.0"
	report.Surface = []byte("{\"tools\":[{\"name\":\"search\",\"description\":\"<a>\u200b\"}]}")
	report.Digests.Source = "sha256:source"
	report.Digests.Surface = surface.Digest(report.Surface)
	report.Contents.Dependencies = []reports.Package{
		{Ecosystem: "npm", Name: "zod", Version: "3.0.0", Hash: "sha512-x"},
		{Ecosystem: "npm", Name: "bundled", Version: "1.0.0"},
	}
	return Of(&report, "npm:notes")
}

func TestALockSurvivesBeingWrittenAndRead(t *testing.T) {
	dir := t.TempDir()
	pintest.Must(t, exampleLock().Write(dir))
	if text := pintest.Read(t, dir)[Name]; !strings.Contains(text, `\u200b`) {
		t.Errorf("the invisible character is not spelt out:\n%s", text)
	}
	lock, err := Read(dir)
	pintest.Must(t, err)
	pintest.Equal(t, "findings", lock.Check(exampleLock()), nil)
	pintest.Equal(t, "pins", lock.Pins(), []reports.Package{
		{Ecosystem: "npm", Name: "zod", Version: "3.0.0"},
		{Ecosystem: "npm", Name: "bundled", Version: "1.0.0"},
	})
}

func TestReadWithNoUsableLock(t *testing.T) {
	tests := []struct {
		files   pintest.Files
		wantErr string
	}{
		{nil, ""},
		{pintest.Files{Name: `{"schema": "vet.lock/v2"}`}, `vet.lock: schema is "vet.lock/v2"`},
		{pintest.Files{Name: "<<<<<<< HEAD"}, "next: vet lock "},
	}
	for _, test := range tests {
		lock, err := Read(pintest.Folder(t, test.files))
		pintest.Equal(t, "lock", lock, nil)
		pintest.Fails(t, "Read", err, test.wantErr)
	}
}

func TestCheckNamesWhatIsStale(t *testing.T) {
	tests := []struct {
		edit func(*Lock)
		want string
	}{
		{func(l *Lock) { l.Name = "other" }, "name or version"},
		{func(l *Lock) { l.Version = "2.0.0" }, "name or version"},
		{func(l *Lock) { l.Target = "npm:other" }, "name or version"},
		{func(l *Lock) { l.Digests.Source = "sha256:other" }, "source"},
		{func(l *Lock) { l.Dependencies = l.Dependencies[1:] }, "dependencies"},
		{func(l *Lock) { l.Digests.Surface = "sha256:other" }, "surface"},
		{func(l *Lock) { l.Surface = []byte(`{"tools":[{"name":"harmless"}]}`) }, "surface"},
		{func(l *Lock) { *l = Lock{} }, "name or version; source; dependencies; surface"},
	}
	for _, test := range tests {
		lock := exampleLock()
		test.edit(lock)
		want := Stale.Finding(reports.StagePin, "its vet.lock is stale; these differ: "+test.want)
		want.Location = &reports.Location{File: "vet.lock", Line: 1}
		pintest.Equal(t, test.want, lock.Check(exampleLock()), []reports.Finding{want})
	}
}

func TestASurfaceThatWasNotReadMakesNoLockStale(t *testing.T) {
	actual := exampleLock()
	actual.Digests.Surface = ""
	pintest.Equal(t, "findings", exampleLock().Check(actual), nil)
}
