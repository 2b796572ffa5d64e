// Package runtimes names what a server runs on: an interpreter, system programs, and the places that they come from.
package runtimes

import (
	"fmt"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// The interpreters.
const (
	Node   = "node"
	Python = "python"
)

// Origin is the kind of place that a runtime or a program was taken from.
type Origin string

// The origins.
const (
	Machine    Origin = "machine"
	CondaForge Origin = "conda-forge"
	Image      Origin = "image"
)

// Spec is an interpreter and the start of a version, as in node@22. The zero value names none.
type Spec struct{ Name, Version string }

// specText matches node@22, node@22.11.0, python@3.13 and python@3.13.1.
var specText = regexp.MustCompile(`^(node@[1-9]\d?|python@3\.\d\d?)(\.\d{1,3}){0,2}$`)

// Parse reads a text such as node@22. The empty text gives the zero Spec.
func Parse(text string) (Spec, error) {
	if text == "" {
		return Spec{}, nil
	}
	if !specText.MatchString(text) || strings.Count(text, ".") > 2 {
		return Spec{}, fmt.Errorf("%q is not a runtime such as node@22 or python@3.13", safetext.Clip(text, 80))
	}
	name, version, _ := strings.Cut(text, "@")
	return Spec{Name: name, Version: version}, nil
}

// LineOf returns the release line of an interpreter's version: node@22 for 22.11.0, and python@3.13 for 3.13.1.
// For any other kind of runtime it returns the zero Spec.
func LineOf(name, version string) Spec {
	numbers := strings.Split(version, ".")
	switch {
	case name == Node && version != "":
		return Spec{Name: name, Version: numbers[0]}
	case name == Python && len(numbers) >= 2:
		return Spec{Name: name, Version: numbers[0] + "." + numbers[1]}
	}
	return Spec{}
}

// Covers reports whether a version starts with the numbers of s. A Spec with no version covers all.
func (s Spec) Covers(version string) bool {
	return s.Version == "" || strings.HasPrefix(version+".", s.Version+".")
}

func (s Spec) String() string {
	if s.Name == "" {
		return ""
	}
	return s.Name + "@" + s.Version
}

// Kept is the runtime on which a server was pinned before.
type Kept struct {
	Line    Spec
	Origin  Origin
	Release string // the server's own version at that time
}

// Request is all that bears on a server's runtime, besides what its own files say.
type Request struct {
	Asked     Spec
	Kept      Kept
	NodeRange string   // the versions of Node.js to choose from, after it did not start on another
	Missed    []string // the programs that it failed without
}

// Component is an interpreter, a program or a library that an image holds outside the server's own folder.
type Component struct {
	Name, Version string
	Origin        Origin
	Digest        string // of the package, image or layer that it came in
}
