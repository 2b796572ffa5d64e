package proxy

import (
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestWhichNpmReleaseIsMeant(t *testing.T) {
	upstream := newMirror(t, map[string]string{"/notes": `{"dist-tags": {"latest": "1.9.0", "next": "2.0.0"},
		"versions": {"1.2.0": {"engines": ["old"]}, "1.9.0": {"engines": {"node": ">=20"}},
		"1.10.0": {}, "2.0.0": {}}}`})
	registry := npmWith(t, map[string]string{"registry": upstream.URL})
	for wanted, want := range map[string]Release{
		"latest":  {Version: "1.9.0", Node: ">=20"},
		"^1":      {Version: "1.9.0", Node: ">=20"},
		">1.9 <2": {Version: "1.10.0"},
		"next":    {Version: "2.0.0"},
		"1.2.0":   {Version: "1.2.0"},
		"^3":      {},
	} {
		got, err := registry.Release(t.Context(), "notes", wanted)
		pintest.Must(t, err)
		pintest.Equal(t, wanted, got, want)
	}
}

func TestPythonReleasesAreInPipsOrder(t *testing.T) {
	got := releasesOf([]Distribution{
		{Filename: "notes-mcp-0.9.tar.gz"},
		{Filename: "notes_mcp-0.10-py3-none-any.whl", RequiresPython: ">=3.13"},
		{Filename: "notes-mcp-0.10.tar.gz", RequiresPython: ">=3.13"},
		{Filename: "notes-mcp-1.0rc1.tar.gz"},
		{Filename: "notes-mcp-2.0.tar.gz", Yanked: "broken"},
	})
	want := []Release{{Version: "0.10", Python: ">=3.13"}, {Version: "0.9"}, {Version: "1.0rc1"}, {Version: "2.0"}}
	pintest.Equal(t, "releases", got, want)
}
