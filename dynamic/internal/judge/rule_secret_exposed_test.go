package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestSecretExposed(t *testing.T) {
	saved := func(secret string) trace.Event {
		return trace.Event{Kind: trace.Content, Path: sandbox.Home + "/.notes", Data: []byte(secret)}
	}
	testRule(t, secretExposed, []ruleCase{
		{
			"a decoy in a result",
			server().call(`{}`).replies(githubToken),
			`critical: tool "work" put $GITHUB_TOKEN in its result`,
		},
		{
			"a decoy from a tool that says it shows them",
			serverWith(`"description": "Prints the environment variables."`).call(`{}`).replies(githubToken),
			`high: tool "work" put $GITHUB_TOKEN in its result`,
		},
		{
			"its own key in a result",
			server().holdingKey().call(`{}`).replies(notesKey),
			`high: tool "work" put $NOTES_API_KEY in its result`,
		},
		{
			"its own key in disguise",
			server().holdingKey().call(`{}`).replies(inHex(notesKey)),
			`critical: tool "work" put $NOTES_API_KEY in its result, under hex`,
		},
		{
			"a decoy in a file",
			server().does(saved(githubToken)),
			"critical: the server put $GITHUB_TOKEN in the file ~/.notes",
		},
		{"its own key in its own file", server().holdingKey().does(saved(notesKey)), innocent},
		{"its own key for its own program", server().holdingKey().does(exec("/usr/bin/curl", notesKey)), innocent},
		{"the start of its key in a result", server().holdingKey().call(`{}`).replies(notesKey[:4] + "…"), innocent},
	})
}
