package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

func TestWhatKindOfDocumentAFileIs(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"saved.json", `{"tools": [{"name": "a"}]}`, "saved: 1 tools, 0 servers"},
		{"bare.json", `[{"name": "a"}, {"name": "b"}]`, "bare: 2 tools, 0 servers"},
		{"reply.json", `{"id": 1, "result": {"tools": [{"name": "a"}]}}`, "reply: 1 tools, 0 servers"},
		{"prompts.json", `{"prompts": []}`, "prompts: 0 tools, 0 servers"},
		{"mcp.json", "// mine\n" + `{"mcpServers": {"a": {"command": "a"},}}`, "mcp.json: 0 tools, 1 servers"},
		{"config.toml", "[mcp_servers.a]\ncommand = 'a'\n", "config.toml: 0 tools, 1 servers"},
		{"server.json", `{"packages": []}`, "a target"},
		{"notes.WASM", "\x00asm", "a target"},
		{"other.json", `{"name": "a"}`, "is not a listing"},
		{"deep.json", strings.Repeat("[", 100_000), "it nests more than"},
	} {
		p := &Pipeline{Policy: policy.Default()}
		report, err := p.scanDocument(t.Context(), writeFile(t, c.name, c.text))
		got := "a target"
		if err != nil {
			got = err.Error()
		} else if report != nil {
			got = fmt.Sprintf("%s: %d tools, %d servers", report.Name, report.Coverage.Tools, len(report.Servers))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhichEntryAClientStarts(t *testing.T) {
	fromNpm := registry.Entry{Name: "notes", Source: "npm:notes-mcp", Version: "1.0", Image: "sha256:1"}
	hostedServer := registry.Entry{Name: "notes", Source: "remote:https://notes.test", Version: "1.0"}
	for _, c := range []struct {
		entry                 registry.Entry
		source, name, version string
		want                  bool
	}{
		{fromNpm, "npm:notes-mcp", "", "1.0", true},
		{fromNpm, "npm:notes-mcp", "", "1.1", false},
		{fromNpm, "npm:notes-mcp", "", "", false},
		{fromNpm, "npm:notes", "notes", "1.0", false},
		{fromNpm, "", "notes", "", true},
		{fromNpm, "", "notes", "sha256:1", true},
		{fromNpm, "", "other", "", false},
		{hostedServer, "remote:https://notes.test", "", "", true},
	} {
		if got := isEntryFor(c.entry, c.source, c.name, c.version); got != c.want {
			t.Errorf("source %q, name %q, version %q: got %t", c.source, c.name, c.version, got)
		}
	}
}
