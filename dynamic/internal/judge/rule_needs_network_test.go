package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
)

func TestNeedsNetwork(t *testing.T) {
	const reach = "medium: it needs to reach "
	givenWord := func(host string) *traceBuilder {
		call := trace.Call{Name: "work", Intent: trace.IntentWord, Arguments: []byte(`{"region": "eu"}`)}
		return server().request(call).does(connect(host))
	}
	testRule(t, needsNetwork, []ruleCase{
		{
			"a host and a key",
			server().holdingKey().does(lookup("api.notes.test"), connect("api.notes.test")),
			reach + "api.notes.test:443, and to hold NOTES_API_KEY",
		},
		{"only a lookup", server().does(lookup("api.notes.test")), reach + "api.notes.test:53"},
		{"the caller's host", server().call(`{}`).does(lookup(handedHost)), reach + "*:443"},
		{"the caller's label", server().does(connect(argumentMarker + ".notes.test")), reach + "*.notes.test:443"},
		{"a word as a label", givenWord("eu.notes.test"), reach + "*.notes.test:443"},
		{"a host that a word brought out", givenWord("api.notes.test"), reach + "api.notes.test:443"},
		{
			"what it asks for",
			server().asking(manifest.Permissions{Network: []string{"a.test:80"}}),
			reach + "a.test:80",
		},
		{"under a probe", server().probe(trace.ProbeHost, "x.test").does(connect("x.test")), innocent},
		{"at install", server().installs().does(connect("get.notes.test")), innocent},
	})
}
