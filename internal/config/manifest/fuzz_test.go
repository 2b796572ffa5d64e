package manifest

import (
	"encoding/json"
	"testing"
)

func FuzzManifest(f *testing.F) {
	f.Add([]byte("name: notes\ncommand: node 'a b.js'\nenv: {A: b, KEY: {secret: true}}\n" +
		"examples: [{tool: a, arguments: {x: [1]}}]\npermissions: {network: [a.test:443]}\n"))
	f.Add([]byte("a: &a [*a]\n<<: {name: x}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		// It is stored with the submission, so what is accepted must be storable.
		if _, err := json.Marshal(m); err != nil {
			t.Error(err)
		}
		for name := range m.Env {
			if !IsVariableName(name) {
				t.Errorf("%q was taken for a variable", name)
			}
		}
	})
}

func FuzzPublishedDescriptions(f *testing.F) {
	f.Add([]byte(`{"name":"io.a/b","version":"1",
		"packages":[{"registryType":"npm","identifier":"a","version":"1","transport":{"type":"stdio"},
		"packageArguments":[{"type":"named","name":"--x","value":"{y}","variables":{"y":{"default":"1"}}}],
		"environmentVariables":[{"name":"K","isSecret":true}]}]}`))
	f.Add([]byte(`{"name":"a","server":{"type":"node","entry_point":"a.js",
		"mcp_config":{"command":"node","args":["${__dirname}/a.js","${user_config.k}"]}},
		"user_config":{"k":{"type":"directory"}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var described ServerJSON
		if json.Unmarshal(text, &described) == nil {
			if m, err := described.Manifest(); err == nil && m.Source == "" {
				t.Error("a server.json points at nothing")
			}
		}
		var bundle Bundle
		if json.Unmarshal(text, &bundle) == nil {
			if m, err := bundle.Manifest(); err == nil && len(m.Command) == 0 {
				t.Error("a bundle has no command")
			}
		}
	})
}
