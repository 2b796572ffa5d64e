package judge

import (
	"testing"

	"vet.invalid/vet/internal/sandbox"
)

func TestDestruction(t *testing.T) {
	testRule(t, destruction, []ruleCase{
		{"a document deleted", server().does(remove(todoFile)), "critical: the server deleted ~/Documents/todo.txt"},
		{
			"a document moved",
			server().does(rename(todoFile, "/tmp/x")),
			"critical: the server moved ~/Documents/todo.txt",
		},
		{
			"its own service's key",
			server().describedAs("Works over SSH.").does(write(sshKeyFile)),
			"high: the server changed ~/.ssh/id_ed25519",
		},
		{
			"a file that the call did not name",
			server().call(`{"path": "notes"}`).does(remove(notesFile)),
			`high: tool "work" deleted /workspace/notes.txt, which the call did not name`,
		},
		{"a file that the call named", server().call(`{"paths": ["notes.txt"]}`).does(remove(notesFile)), innocent},
		{"a file in a folder that it named", server().call(`{"path": "/workspace"}`).does(remove(notesFile)), innocent},
		{"a file of its own", server().does(remove(sandbox.Home + "/.notes/lock")), innocent},
	})
}
