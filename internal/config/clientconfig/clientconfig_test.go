package clientconfig

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestWhereServersAreFound(t *testing.T) {
	const table = `{"b": {"command": "x"}, "a": {"url": "https://notes.test"}}`
	for document, want := range map[string][]string{
		`{"mcpServers": ` + table + `}`:                          {"a", "b"},
		`{"context_servers": ` + table + `}`:                     {"a", "b"},
		`{" MCPservers": ` + table + `}`:                         {"a", "b"},
		`{"mcp": {"servers": ` + table + `}}`:                    {"a", "b"},
		`{"projects": {"/work": {"mcpServers": ` + table + `}}}`: {"a/work", "b/work"},
		table:                {"a", "b"},
		`{"mcpServers": {}}`: nil,
	} {
		servers, isConfig, err := Servers([]byte(document))
		var got []string
		for _, server := range servers {
			got = append(got, server.Name+server.Scope)
		}
		if err != nil || !isConfig || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %t, %v", document, got, isConfig, err)
		}
	}
}

func TestWhatIsNoConfiguration(t *testing.T) {
	for _, document := range []string{`{}`, `[]`, `{"mcpServers": null}`, `{"name": "a", "b": {"url": "c"}}`} {
		if servers, isConfig, err := Servers([]byte(document)); servers != nil || isConfig || err != nil {
			t.Errorf("%s: got %v, %t, %v", document, servers, isConfig, err)
		}
	}
}

func TestMalformedConfigurations(t *testing.T) {
	for document, want := range map[string]string{
		`{"servers": []}`:                         `"servers" must be an object with an entry for each server`,
		`{"servers": {"a": {"http_headers": 1}}}`: `server "a": "http_headers" cannot be of type number`,
	} {
		if _, isConfig, err := Servers([]byte(document)); !isConfig || fmt.Sprint(err) != want {
			t.Errorf("%s: got %t, %v", document, isConfig, err)
		}
	}
}

func mustRead(t *testing.T, entry string) Server {
	t.Helper()
	server, err := readServer("a", []byte(entry))
	if err != nil {
		t.Fatalf("%s: %v", entry, err)
	}
	return server
}

func TestCommands(t *testing.T) {
	for entry, want := range map[string][]string{
		`{"command": "npx", "args": ["notes", 1]}`:          {"npx", "notes", "1"},
		`{"command": "npx -y 'my notes'"}`:                  {"npx", "-y", "my notes"},
		`{"command": "/My Tools/notes", "args": ["a"]}`:     {"/My Tools/notes", "a"},
		`{"command": "node C:\\notes.js"}`:                  {"node", `C:\notes.js`},
		`{"command": "npx 'open"}`:                          {"npx 'open"},
		`{"command": "bash", "args": ["-lc", "npx notes"]}`: {"npx", "notes"},
		`{"command": {"path": "uvx", "args": ["notes"]}}`:   {"uvx", "notes"},
		`{"url": "https://notes.test"}`:                     nil,
	} {
		if got := mustRead(t, entry).Command; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestEachSpellingOfAField(t *testing.T) {
	for _, key := range []string{"url", "serverUrl", "httpUrl"} {
		if got := mustRead(t, `{"`+key+`": "https://notes.test"}`).URL; got != "https://notes.test" {
			t.Errorf("%s: got %q", key, got)
		}
	}
	for entry, want := range map[string]bool{
		`{}`:                 false,
		`{"enabled": true}`:  false,
		`{"enabled": false}`: true,
		`{"disabled": true}`: true,
	} {
		if got := mustRead(t, entry).Disabled; got != want {
			t.Errorf("%s: disabled is %t", entry, got)
		}
	}
	got := mustRead(t, `{"command": {"env": {"A": "1"}}, "headers": {"B": "2"}, "http_headers": {"C": "3"},
		"settings": {"D": 4}, "bearer_token": "5"}`).Values
	if want := map[string]string{"A": "1", "B": "2", "C": "3", "D": "", "bearer_token": "5"}; !maps.Equal(got, want) {
		t.Errorf("got the values %q", got)
	}
}
