package clientconfig

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var notes = []Entry{{Name: "@acme/notes", Command: []string{"vet", "run", "notes"}}}

const notesJSON = `"acme-notes":{"command":"vet","args":["run","notes"]}`

func merge(t *testing.T, name, existing string) (string, error) {
	t.Helper()
	client, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	merged, err := client.Merge([]byte(existing), notes)
	return string(merged), err
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func TestNames(t *testing.T) {
	want := []string{"claude-code", "claude-desktop", "codex", "cursor", "gemini", "vscode", "windsurf", "zed"}
	if got := Names(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if client, err := Named("Cursor"); err != nil || client.File != "~/.cursor/mcp.json" {
		t.Errorf("got %+v, %v", client, err)
	}
	if _, err := Named("continue"); !strings.HasPrefix(fmt.Sprint(err), `there is no client "continue"`) {
		t.Errorf("a client whose file is not known: got %v", err)
	}
}

func TestMergeJSON(t *testing.T) {
	const withFlag = `{"mcpServers":{"acme-notes":{"command":"/bin/vet","args":["run","notes","--read"]}}}`
	for _, c := range []struct{ name, client, existing, want string }{
		{"no file", "cursor", "", `{"mcpServers":{` + notesJSON + `}}`},
		{"another client's key", "vscode", `{"theme":1}`, `{"theme":1,"servers":{` + notesJSON + `}}`},
		{"another server", "cursor", `{"mcpServers":{"a":{}}}`, `{"mcpServers":{"a":{},` + notesJSON + `}}`},
		{"the user's own flag", "cursor", withFlag, withFlag},
		{"a URL", "cursor", `{"mcpServers":{"acme-notes":{"url":"a"}}}`, `{"mcpServers":{` + notesJSON + `}}`},
		{
			"a hosted server's other settings", "gemini",
			`{"mcpServers":{"acme-notes":{"httpUrl":"a","headers":{},"excludeTools":["b"]}}}`,
			`{"mcpServers":{"acme-notes":{"excludeTools":["b"],"command":"vet","args":["run","notes"]}}}`,
		},
		{
			"a server that does not go through vet", "cursor",
			`{"mcpServers":{"acme-notes":{"command":"npx","env":{"A":"b"}}}}`,
			`{"mcpServers":{"acme-notes":{"command":"vet","env":{"A":"b"},"args":["run","notes"]}}}`,
		},
	} {
		if got, err := merge(t, c.client, c.existing); err != nil || withoutSpace(got) != c.want {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
	}
}

func TestMergeKeepsComments(t *testing.T) {
	got, err := merge(t, "zed", "// my settings\n{}")
	if err != nil || !strings.HasPrefix(got, "// my settings\n") || !strings.Contains(got, `"acme-notes"`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMergeTOML(t *testing.T) {
	const table = "[mcp_servers.acme-notes]\ncommand = \"vet\"\nargs = [\"run\",\"notes\"]\n"
	const other = "[mcp_servers.b]\ncommand = \"b\" # mine\n"
	for _, c := range []struct{ name, existing, want string }{
		{"no file", "", table},
		{"other settings", "# mine\na = 1\n", "# mine\na = 1\n\n" + table},
		{"no change", table, table},
		{
			"a server of the same name",
			"# old\n[mcp_servers.'acme-notes'] # why\nargs = [\n'-y', # yes\n]\ncommand = 'npx'\n" + other +
				"[mcp_servers.acme-notes.env]\nKEY = 'k'",
			"# old\n# why\n" + table + "env.KEY = \"k\"\n# yes\n" + other,
		},
		{"a hosted one", "[mcp_servers.acme-notes]\r\nurl = 'a'\r\nhttp_headers = {A = 'b'}\r\n", table},
		{"an inline entry", "[mcp_servers]\nacme-notes = {command = 'npx'}\n", "[mcp_servers]\n\n" + table},
		{"dotted keys", "mcp_servers.acme-notes.command = 'npx'\na = 1\n", "a = 1\n\n" + table},
		{
			"one inline table",
			"mcp_servers = {'b c' = {command = 'b', wait = 5.0}}\na = 1\n",
			"a = 1\n\n" + table + "\n[mcp_servers.\"b c\"]\ncommand = \"b\"\nwait = 5.0\n",
		},
	} {
		if got, err := merge(t, "codex", c.existing); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestRemoveLeavesAllElse(t *testing.T) {
	for _, c := range []struct{ client, existing, want string }{
		{"cursor", `{"mcpServers":{"a/b":{"command":"gone"},"c":{}}}`, `{"mcpServers":{"c":{}}}`},
		{"codex", "#mine\n[mcp_servers.'a/b']\ncommand='gone'\n[mcp_servers.c]", "#mine[mcp_servers.c]"},
	} {
		isGone := func(server Server) bool { return slices.Contains(server.Command, "gone") }
		rest, removed, err := clients[c.client].Remove([]byte(c.existing), isGone)
		if err != nil || withoutSpace(string(rest)) != c.want || !slices.Equal(removed, []string{"a/b"}) {
			t.Errorf("%s: got %s, %q, %v", c.client, rest, removed, err)
		}
	}
}

func TestMergeRefuses(t *testing.T) {
	for _, c := range []struct{ client, existing, want string }{
		{"cursor", `{"a": }`, "line 1"},
		{"codex", "a = ", "line 1"},
		{"codex", "mcp_servers = 1", "mcp_servers"},
	} {
		if _, err := merge(t, c.client, c.existing); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v", c.existing, err)
		}
	}
}

func TestAllowList(t *testing.T) {
	got, err := AllowList([]byte(`{"theme": 1, "allowedMcpServers": [{"serverName": "old"}]}`), notes)
	want := `{"allowManagedMcpServersOnly":true,` +
		`"allowedMcpServers":[{"serverCommand":["vet","run","notes"]}],"theme":1}`
	if err != nil || withoutSpace(string(got)) != want {
		t.Errorf("got %s, %v", got, err)
	}
	got, err = AllowList(nil, nil)
	if err != nil || withoutSpace(string(got)) != `{"allowManagedMcpServersOnly":true,"allowedMcpServers":[]}` {
		t.Errorf("with no servers: got %s, %v", got, err)
	}
}

func TestEachClientGetsVariablesInItsOwnForm(t *testing.T) {
	entries := []Entry{{
		Name:    "a",
		Command: []string{"vet"},
		Env:     map[string]string{"URL": "u"},
		Passed:  []string{"KEY"},
	}}
	const filledIn = `{"mcpServers":{"a":{"command":"vet","env":{"KEY":"mine","URL":"old"}}}}`
	for _, c := range []struct{ client, existing, want string }{
		{"claude-code", "", `"env":{"KEY":"${KEY}","URL":"u"}`},
		{"vscode", "", `"env":{"KEY":"${env:KEY}","URL":"u"}`},
		{"claude-desktop", "", `"env":{"KEY":"","URL":"u"}`},
		{"zed", "", `"env":{"URL":"u"}`},
		{"codex", "", `env.URL="u"env_vars=["KEY"]`},
		{"codex", "[mcp_servers.a]\ncommand = 'vet'\nenv_vars = ['A']", `env_vars=["A","KEY"]`},
		{"gemini", "", `"env":{"KEY":"${KEY}","URL":"u"}`},
		{"cursor", filledIn, `"env":{"KEY":"mine","URL":"u"}`},
		{"cursor", `{"mcpServers":{"a":{"command":"vet"}}}`, `"env":{"KEY":"${env:KEY}","URL":"u"}`},
	} {
		client := clients[c.client]
		merged, err := client.Merge([]byte(c.existing), entries)
		if err != nil || !strings.Contains(withoutSpace(string(merged)), c.want) {
			t.Errorf("%s: got %s, %v", c.client, merged, err)
		}
		if again, err := client.Merge(merged, entries); err != nil || string(again) != string(merged) {
			t.Errorf("%s: a second merge gave %s, %v", c.client, again, err)
		}
	}
}
