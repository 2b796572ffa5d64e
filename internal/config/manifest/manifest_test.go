package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// describe returns a manifest's source, command, arguments and variables, or else the error.
func describe(m *Manifest, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %q %q %v", m.Source, m.Command, m.Args, m.Env)
}

func TestWhatAManifestSays(t *testing.T) {
	for text, want := range map[string]string{
		"command: node 'my server.js'\nargs: [a b]": `["node" "my server.js"] ["a b"]`,
		"env: {PORT: 80, KEY: {secret: true}}":      "map[KEY:{ true} PORT:{80 false}]",
		"command: node 'server.js":                  "line 1: a quote is not closed",
		"schema: vet.manifest/v2":                   `this vet reads "vet.manifest/v1"`,
		"env: {'A B': c}":                           `"A B" is not a variable name`,
		"programs: [/usr/bin/ffmpeg]":               "must be a bare program name",
		"examples: [{arguments: {}}]":               "entry 1 names no tool",
		"reject_at: critical":                       `unknown key "reject_at"`,
	} {
		if got := describe(Parse([]byte(text))); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAFolderHasAtMostOneManifest(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ add, want string }{
		{"other.yaml", " [] [] map[]"},
		{"VET.yml", "npm:notes [] [] map[]"},
		{"vet.yaml", "the folder has both VET.yml and vet.yaml; keep one"},
	} {
		if err := os.WriteFile(dir+"/"+c.add, []byte("source: npm:notes"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := describe(Load(dir)); got != c.want {
			t.Errorf("with %s: got %q, want %q", c.add, got, c.want)
		}
	}
}

func TestThePointingManifestHasTheLastWord(t *testing.T) {
	pointed := &Manifest{Command: Words{"a"}, Args: Words{"b"}, Env: map[string]Variable{"X": {}, "Y": {}}}
	pointing := &Manifest{Source: "npm:notes", Args: Words{"c"}, Env: map[string]Variable{"Y": {Value: "1"}}}
	if got := describe(pointed.Under(pointing), nil); got != `npm:notes ["a"] ["c"] map[X:{ false} Y:{1 false}]` {
		t.Errorf("got %s", got)
	}
}

func TestWhatAServerJSONSays(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`{"packages": [{"registryType": "nuget"},
			{"registry_name": "PyPI", "name": "a", "version": "1"}]}`, "pypi:a@1 "},
		{`{"server": {"packages": [{"registryType": "oci",
			"identifier": "r.test:1/a", "version": "2"}]}}`, "r.test:1/a:2 "},
		{`{"remotes": [{"url": "https://notes.test/mcp"}]}`, "https://notes.test/mcp "},
		{
			`{"packages": [{"registryType": "npm", "identifier": "a", "packageArguments": [
				{"type": "named", "name": "--port", "isRequired": true, "default": 80},
				{"type": "named", "name": "--quiet"},
				{"value": "{site_url}/api", "variables": {"site_url": {}}}]}]}`,
			`npm:a [] ["--port" "80" "${vet:site_url}/api"]`,
		},
		{`{"packages": []}`, "it names no npm, pypi, oci or mcpb package"},
	} {
		var described ServerJSON
		if err := json.Unmarshal([]byte(c.text), &described); err != nil {
			t.Fatal(err)
		}
		if got := describe(described.Manifest()); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestWhatABundleSays(t *testing.T) {
	const settings = `"user_config": {"key": {"sensitive": true}, "optional": {}, "dir": {"type": "directory"},
		"log": {"default": "${HOME}/log"}, "loop": {"default": "${user_config.loop}", "required": true}}`
	for server, want := range map[string]string{
		`{"type": "uv", "entry_point": "a.py"}`: `["python" "/app/a.py"]`,
		`{"mcp_config": {"command": "a.exe", "args": ["x"],
			"platform_overrides": {"linux": {"command": "a"}}}}`: `["a" "x"]`,
		`{"mcp_config": {"command": "a", "args": ["${user_config.optional}", "${user_config.dir}",
			"${user_config.log}", "${user_config.loop}"]}}`: `["a" "/workspace" "/home/dev/log" "${vet:loop}"]`,
		`{"mcp_config": {"command": "a", "env": {"K": "${user_config.key}"}}}`: "map[K:{${vet:key} true}]",
		`{}`: "it has neither",
	} {
		var bundle Bundle
		if err := json.Unmarshal([]byte(`{"server": `+server+", "+settings+"}"), &bundle); err != nil {
			t.Fatal(err)
		}
		if got := describe(bundle.Manifest()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
