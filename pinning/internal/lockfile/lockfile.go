// Package lockfile reads and writes vet.lock, which lets a pull request's own diff show what a server would become.
package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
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
	ID:       "stale-lock",
	Severity: reports.Critical,
	Summary:  "The folder's vet.lock does not describe what was vetted.",
	Risk: "Reviewers read the lock's diff, so they would approve something other than what gets signed. " +
		"The submission is refused and not stored, so it can be made again.",
	Example: "vet.yaml moves to a new version, and vet.lock is left as it was",
	Fix:     "run vet lock on the folder, read the diff, and commit it",
}

// Lock is a vet.lock. It leaves out the image's digest, which depends on the machine's runtime.
type Lock struct {
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Target  string `json:"target,omitempty"` // the source in vet.yaml that the dependencies were resolved for
	// Runtime and RuntimeFrom say what the dependencies were resolved on. They make no lock stale.
	Runtime     string          `json:"runtime,omitempty"`
	RuntimeFrom runtimes.Origin `json:"runtime_from,omitempty"`
	Digests     struct {
		Source  string `json:"source"`
		Surface string `json:"surface"`
	} `json:"digests"`
	Surface      json.RawMessage `json:"surface"`
	Dependencies []string        `json:"dependencies"` // "ecosystem name version hash"
}

// Of returns the lock that describes a report. target is the source that vet.yaml names, if any.
func Of(report *reports.Report, target string) *Lock {
	lock := &Lock{
		Schema:       schema,
		Name:         report.Name,
		Version:      report.Version,
		Target:       target,
		Surface:      surface.Sorted(report.Surface),
		Dependencies: []string{}, // so that none are written as [], not as null
	}
	lock.Digests.Source = report.Digests.Source
	lock.Digests.Surface = report.Digests.Surface
	for _, dependency := range report.Contents.Dependencies {
		fields := []string{dependency.Ecosystem, dependency.Name, dependency.Version, dependency.Hash}
		lock.Dependencies = append(lock.Dependencies, strings.Join(fields, " "))
	}
	return lock
}

// Read returns the lock in a folder, or nil if it has none.
func Read(dir string) (*Lock, error) {
	lock, err := readFile(filepath.Join(dir, Name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n  next: vet lock %s", Name, err, safetext.ShellWords(dir))
	}
	return lock, nil
}

func readFile(path string) (*Lock, error) {
	var lock Lock
	if err := textfile.ReadJSON(path, &lock); err != nil {
		return nil, err
	}
	if lock.Schema != schema {
		return nil, fmt.Errorf("schema is %q, but this vet reads %q", lock.Schema, schema)
	}
	if _, err := runtimes.Parse(lock.Runtime); err != nil {
		return nil, fmt.Errorf("runtime: %w", err)
	}
	return &lock, nil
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
func (l *Lock) Pins() []reports.Package {
	var pins []reports.Package
	for _, line := range l.Dependencies {
		if fields := strings.Fields(line); len(fields) >= 3 {
			pins = append(pins, reports.Package{Ecosystem: fields[0], Name: fields[1], Version: fields[2]})
		}
	}
	return pins
}

// Keep records the runtime that the dependencies were resolved on, if there is one.
func (l *Lock) Keep(kept runtimes.Kept) {
	l.Runtime = kept.Line.String()
	if l.Runtime != "" && kept.Origin != runtimes.Machine {
		l.RuntimeFrom = kept.Origin
	}
}

// Kept returns that runtime. Of a lock that names none, it is only known that it was the machine's.
func (l *Lock) Kept() runtimes.Kept {
	line, _ := runtimes.Parse(l.Runtime) // it was checked when it was read
	return runtimes.Kept{Line: line, Origin: cmp.Or(l.RuntimeFrom, runtimes.Machine), Release: l.Version}
}

// Check compares a lock with the one that a run gave, and returns a finding if it is stale.
func (l *Lock) Check(actual *Lock) []reports.Finding {
	differences := l.differences(actual)
	if len(differences) == 0 {
		return nil
	}
	message := "its " + Name + " is stale; these differ: " + strings.Join(differences, "; ")
	finding := Stale.Finding(reports.StagePin, message)
	finding.Location = &reports.Location{File: Name, Line: 1}
	return []reports.Finding{finding}
}

// differences names the parts in which two locks differ. The readable parts count as well as the digests, since
// those are what was reviewed.
func (l *Lock) differences(actual *Lock) []string {
	var parts []string
	if l.Name != actual.Name || l.Version != actual.Version || l.Target != actual.Target {
		parts = append(parts, "name or version")
	}
	if l.Digests.Source != actual.Digests.Source {
		parts = append(parts, "source")
	}
	if !slices.Equal(l.Dependencies, actual.Dependencies) {
		parts = append(parts, "dependencies")
	}
	surfaceWasRead := actual.Digests.Surface != ""
	if surfaceWasRead && !l.hasSurface(actual.Digests.Surface) {
		parts = append(parts, "surface")
	}
	return parts
}

// hasSurface reports whether both the digest that the lock states and the surface that it shows match digest.
func (l *Lock) hasSurface(digest string) bool {
	return l.Digests.Surface == digest && surface.Digest(l.Surface) == digest
}
