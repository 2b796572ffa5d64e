// Package lockfile reads and writes vet.lock, which lets a pull request's own diff show what a server would become.
package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	// Name is the file's name, in the folder that is submitted.
	Name   = "vet.lock"
	schema = "vet.lock/v1"
)

// Stale is the rule that Check applies.
var Stale = reports.Rule{
	ID: "stale-lock", Severity: reports.Critical,
	Summary: "The folder's vet.lock does not describe what was vetted.",
	Risk:    "Reviewers read the lock's diff, so they would approve something other than what gets signed. The submission is refused and not stored, so it can be made again.",
	Example: "vet.yaml moves to a new version, and vet.lock is left as it was",
	Fix:     "run vet lock on the folder, read the diff, and commit it",
}

// Lock is a vet.lock. It leaves out the image's digest, which depends on the machine's runtime.
type Lock struct {
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Target  string `json:"target,omitempty"` // the source in vet.yaml that the dependencies were resolved for
	Digests struct {
		Source  string `json:"source"`
		Surface string `json:"surface"`
	} `json:"digests"`
	Surface      json.RawMessage `json:"surface"`
	Dependencies []string        `json:"dependencies"` // "ecosystem name version hash"
}

// Of returns the lock that describes a report.
func Of(report *reports.Report, target string) *Lock {
	l := &Lock{Schema: schema, Name: report.Name, Version: report.Version, Target: target, Surface: surface.Sorted(report.Surface), Dependencies: []string{}}
	l.Digests.Source, l.Digests.Surface = report.Digests.Source, report.Digests.Surface
	for _, p := range report.Contents.Dependencies {
		l.Dependencies = append(l.Dependencies, strings.Join([]string{p.Ecosystem, p.Name, p.Version, p.Hash}, " "))
	}
	return l
}

// Read returns the lock in a folder, or nil if it has none.
func Read(dir string) (*Lock, error) {
	l := &Lock{}
	err := textfile.ReadJSON(filepath.Join(dir, Name), l)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && l.Schema != schema {
		err = fmt.Errorf("schema is %q, but this vet reads %q", l.Schema, schema)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n  next: vet lock %s", Name, err, safetext.ShellWords(dir))
	}
	return l, nil
}

// Write saves the lock in a folder, with every invisible character spelt out for whoever reads its diff.
func (l *Lock) Write(dir string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(l); err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(dir, Name), strings.NewReader(safetext.VisibleJSON(text.String())))
}

// Pins returns the locked dependencies.
func (l *Lock) Pins() (pins []reports.Package) {
	for _, line := range l.Dependencies {
		if fields := strings.Fields(line); len(fields) >= 3 {
			pins = append(pins, reports.Package{Ecosystem: fields[0], Name: fields[1], Version: fields[2]})
		}
	}
	return pins
}

// Check holds a lock against the one that a run gave. The readable parts count too, since those are what was reviewed.
func (l *Lock) Check(actual *Lock) []reports.Finding {
	var differences []string
	for _, part := range []struct {
		name string
		same bool
	}{
		{"name or version", l.Name == actual.Name && l.Version == actual.Version && l.Target == actual.Target},
		{"source", l.Digests.Source == actual.Digests.Source}, {"dependencies", slices.Equal(l.Dependencies, actual.Dependencies)},
		{"surface", actual.Digests.Surface == "" || l.Digests.Surface == actual.Digests.Surface && surface.Digest(l.Surface) == actual.Digests.Surface},
	} {
		if !part.same {
			differences = append(differences, part.name)
		}
	}
	if len(differences) == 0 {
		return nil
	}
	finding := Stale.Finding(reports.StagePin, "its "+Name+" is stale; these differ: "+strings.Join(differences, "; "))
	finding.Location = &reports.Location{File: Name, Line: 1}
	return []reports.Finding{finding}
}
