package bill

import (
	"reflect"
	"testing"

	"vet.invalid/vet/reports"
)

func TestPackages(t *testing.T) {
	got := Packages([]byte(`{"components": [
		{"name": "a", "version": "1.0.0", "purl": "pkg:npm/a@1.0.0",
			"properties": [{"name": "syft:location:0:path", "value": "/app/node_modules/a/package.json"}]},
		{"name": "sample", "version": "1.0.0", "purl": "pkg:npm/sample@1.0.0",
			"properties": [{"name": "syft:location:0:path", "value": "/app/node_modules/a/test/package.json"}]},
		{"name": "own", "version": "2.0.0", "purl": "pkg:npm/own@2.0.0",
			"properties": [{"name": "syft:location:0:path", "value": "/app/package.json"}]},
		{"name": "stdlib", "version": "go1.26.0", "purl": "pkg:golang/stdlib@1.26.0"},
		{"name": "local", "version": "UNKNOWN", "purl": "pkg:pypi/local"},
		{"name": "libc", "version": "2.36", "purl": "pkg:deb/debian/libc@2.36"}]}`))
	want := []reports.Package{
		{Ecosystem: reports.Npm, Name: "a", Version: "1.0.0"},
		{Ecosystem: reports.Npm, Name: "own", Version: "2.0.0"},
		{Ecosystem: reports.Go, Name: "stdlib", Version: "1.26.0"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestLicences(t *testing.T) {
	denied := []string{"agpl-*", "GPL-3.0", "Home made*"}
	for licence, want := range map[string]int{
		`{"license": {"id": "AGPL-3.0-only"}}`:     1,
		`{"license": {"id": "GPL-3.0-or-later"}}`:  1,
		`{"license": {"id": "LGPL-3.0-only"}}`:     0,
		`{"license": {"name": "Home made terms"}}`: 1,
		`{"license": {"name": "Other terms"}}`:     0,
		`{"expression": "AGPL-3.0-only OR MIT"}`:   0,
		`{"expression": "MIT AND AGPL-3.0-only"}`:  1,
	} {
		sbom := []byte(`{"components": [{"name": "a", "licenses": [` + licence + `]}]}`)
		if got := Licences(sbom, denied); len(got) != want {
			t.Errorf("%s: got %+v", licence, got)
		}
	}
}
