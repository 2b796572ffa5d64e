package proxy

import (
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/pinning/internal/pintest"
)

func pypiWith(t *testing.T, settings pipSettings) *PyPI {
	t.Helper()
	pintest.CleanHost(t, nil)
	index, err := newPyPI(settings)
	pintest.Must(t, err)
	return index
}

func filenames(t *testing.T, index *PyPI, project string) []string {
	t.Helper()
	files, err := index.List(t.Context(), project)
	pintest.Must(t, err)
	var names []string
	for _, file := range files {
		names = append(names, file.Filename)
	}
	return names
}

func TestPyPIServesOnlyWheelsThatItHasListed(t *testing.T) {
	upstream := newMirror(t, map[string]string{
		"/simple/notes/":    `<a href="../../pool/n-1-any.whl#sha256=ab">x</a> <a href="/pool/n-1.tar.gz">x</a>`,
		"/pool/n-1-any.whl": "wheel",
		"/pool/n-1.tar.gz":  "source",
	})
	index := pypiWith(t, pipSettings{index: upstream.URL + "/simple"})
	expectAnswers(t, index, map[string]string{"/files/n-1-any.whl": forbidden})
	expectAnswers(t, index, map[string]string{
		"/simple/notes/": `{"files":[{"filename":"n-1-any.whl","url":"/files/n-1-any.whl","hashes":{"sha256":"ab"}}],` +
			`"meta":{"api-version":"1.0"},"name":"notes"}`,
	})
	expectAnswers(t, index, map[string]string{
		"/files/n-1-any.whl": "wheel",
		"/files/n-1.tar.gz":  forbidden,
		"/pool/n-1-any.whl":  forbidden,
		"/simple/":           forbidden,
		"/simple/unknown/":   notFound,
	})
}

func TestAPublicPackageCannotTakeOverAPrivateName(t *testing.T) {
	private := newMirror(t, map[string]string{"/notes/": `<a href="notes-1.whl">`})
	public := newMirror(t, map[string]string{"/notes/": `<a href="notes-99.whl">`, "/mcp/": `<a href="mcp-1.whl">`})
	index := pypiWith(t, pipSettings{index: public.URL, extraIndexes: []string{private.URL}})
	pintest.Equal(t, "a private name", filenames(t, index, "notes"), []string{"notes-1.whl"})
	pintest.Equal(t, "a public name", filenames(t, index, "mcp"), []string{"mcp-1.whl"})
}

func TestReleaseTimesAndTheCutOff(t *testing.T) {
	upstream := newMirror(t, map[string]string{"/notes/": `{"files": [
		{"filename": "notes-1.0-any.whl", "upload-time": "2025-01-01T00:00:00Z"},
		{"filename": "notes-1.0.tar.gz", "upload-time": "2025-01-02T00:00:00Z"},
		{"filename": "notes-1.0.1-any.whl", "upload-time": "2025-01-03T00:00:00Z"},
		{"filename": "notes-0.9-any.whl"}]}`})
	index := pypiWith(t, pipSettings{index: upstream.URL})
	for version, want := range map[string]string{"1.0": "2025-01-02", "": "2025-01-03", "7": "0001-01-01"} {
		released, err := index.Released(t.Context(), "notes", version)
		pintest.Must(t, err)
		pintest.Equal(t, "version "+version, released.Format(time.DateOnly), want)
	}
	index.CutOff = time.Date(2025, 1, 2, 0, 0, 0, 0, time.UTC)
	want := []string{"notes-1.0-any.whl", "notes-1.0.tar.gz", "notes-0.9-any.whl"}
	pintest.Equal(t, "files up to the cut-off", filenames(t, index, "notes"), want)
}

func TestParseLinks(t *testing.T) {
	const page = `<link href="style.css">
		<a href="p/n-1%2Bcpu.whl#sha256=ab" data-requires-python="&gt;=3.9" data-upload-time="then" data-yanked>x</a>`
	pintest.Equal(t, "files", parseLinks(strings.NewReader(page)), []Distribution{{
		Filename:       "n-1+cpu.whl",
		URL:            "p/n-1%2Bcpu.whl",
		Hashes:         map[string]string{"sha256": "ab"},
		RequiresPython: ">=3.9",
		Yanked:         true,
		UploadTime:     "then",
	}})
}
