package code

import (
	"fmt"
	"slices"
	"testing"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

func TestSeverityOf(t *testing.T) {
	flaw := sign{Severity: reports.Medium}
	malware := sign{Severity: reports.High, InDependency: reports.Medium, InHook: reports.Critical}
	for _, c := range []struct {
		name  string
		found sign
		file  string
		isOwn bool
		as    role
		want  reports.Severity
	}{
		{"own code", malware, "a.js", true, inOwn, reports.High},
		{"a dependency", malware, "a.js", false, inDependency, reports.Medium},
		{"a dependency's hook", malware, "a.js", false, inHook, reports.Critical},
		{"a flaw in its own hook", flaw, "a.js", true, inHook, reports.Medium},
		{"a flaw in a dependency's hook", flaw, "a.js", false, inHook, reports.Low},
		{"a test of Go", malware, "a_test.go", true, inOwn, reports.Low},
		{"a test of Python", malware, "a_test.py", true, inOwn, reports.High},
	} {
		if got := severityOf(c.found, c.file, c.isOwn, c.as); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestCountlessFindingsOfARuleBecomeOne(t *testing.T) {
	var findings []reports.Finding
	for i := range maxFindingsOfARule + 3 {
		file := fmt.Sprintf("%d.js", i)
		finding := filescan.RemoteShell.Finding(reports.StageStatic, file)
		finding.Subject = file
		finding.Location = &reports.Location{File: file}
		findings = append(findings, finding, finding)
	}
	condensed := condense(findings)
	if len(condensed) != maxFindingsOfARule+1 {
		t.Fatalf("got %d findings", len(condensed))
	}
	group := condensed[maxFindingsOfARule]
	if group.Message != "25.js; 2 more like it, in 26.js, 27.js" || group.Subject != "remote-shell high" {
		t.Errorf("got %+v", group)
	}
}

func TestGapsAreBounded(t *testing.T) {
	if got := boundGaps([]string{"b", "a", "b"}); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
	var gaps []string
	for i := range maxGaps + 2 {
		gaps = append(gaps, fmt.Sprint(i))
	}
	if got := boundGaps(gaps); len(got) != maxGaps+1 || got[maxGaps] != "2 more files could not be read" {
		t.Errorf("got %q", got)
	}
}

func TestACachedSummaryMustFitItsUnit(t *testing.T) {
	unit := filescan.Unit{Files: []string{"a.js", "b.js"}}
	for _, c := range []struct {
		cached summary
		want   bool
	}{
		{summary{Signs: []sign{{File: 1}}, CannotRun: []int{0}}, true},
		{summary{Signs: []sign{{File: 2}}}, false},
		{summary{CannotRun: []int{-1}}, false},
	} {
		if got := c.cached.fits(unit); got != c.want {
			t.Errorf("%+v: got %t", c.cached, got)
		}
	}
}

func TestPackageOf(t *testing.T) {
	tree := files{"lib/site-packages/PyThing-1.0.dist-info/RECORD": "thing/a.py,sha256=,1\n"}.job().Files
	for file, want := range map[string]string{
		"node_modules/a/lib/b.js":               "a",
		"node_modules/a/node_modules/@b/c/d.js": "@b/c",
		"my_node_modules/a/b.js":                "",
		"lib/site-packages/thing/a.py":          "PyThing",
		"lib/site-packages/stray.py":            "",
		"vendor/notes.test/a/b.go":              "notes.test/a",
	} {
		if got := newOwners(tree).packageOf(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
