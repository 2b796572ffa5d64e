package testenv

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/random"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// Submission returns a made-up server with a small image of its own, for tests of what stores and shows them.
func Submission(t testing.TB, name, version string) registry.Submission {
	t.Helper()
	image, err := random.Image(64, 1)
	if err != nil {
		t.Fatal(err)
	}
	digest, _ := image.Digest()
	return registry.Submission{
		Report:      madeUpReport(name, version, digest.String()),
		Image:       image,
		Description: "Keeps notes.",
		Recipe:      []byte("{}"),
		SBOM:        []byte("{}"),
		Trace:       []byte("{}"),
		Keys:        []string{"server " + name},
	}
}

// madeUpReport returns the report of a server that has five tools and twenty dependencies, and needs one host.
func madeUpReport(name, version, digest string) *reports.Report {
	var tools []map[string]string
	description := "Does one thing to the notes of " + name + "."
	for _, tool := range []string{"search", "read", "write", "list_pages", "share"} {
		tools = append(tools, map[string]string{"name": tool, "description": description})
	}
	advertised, _ := json.Marshal(map[string]any{"tools": tools})
	report := &reports.Report{
		Schema:      reports.Schema,
		Name:        name,
		Version:     version,
		Owner:       "notes-team",
		Source:      "npm:" + name,
		Sandbox:     "native",
		Surface:     advertised,
		Reason:      "it needs rights",
		Digests:     reports.Digests{Source: digest, Image: digest, Surface: surface.Digest(advertised)},
		Permissions: reports.Permissions{Network: []string{"api.notes.test:443"}},
		Findings: []reports.Finding{{
			Rule:     "needs-network",
			Stage:    reports.StageDynamic,
			Severity: reports.Medium,
			Message:  "it needs to reach api.notes.test:443",
		}},
	}
	for i := range 20 {
		library := reports.Package{Ecosystem: reports.Npm, Name: fmt.Sprint("library-", i), Version: version}
		report.Contents.Dependencies = append(report.Contents.Dependencies, library)
	}
	return report
}

// Verdict returns a judge that gives every report the same verdict.
func Verdict(verdict reports.Verdict) func(*reports.Report) {
	return func(r *reports.Report) { r.Verdict = verdict }
}
