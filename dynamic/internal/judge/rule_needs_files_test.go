package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestNeedsFiles(t *testing.T) {
	const state = sandbox.Home + "/.config/notes"
	testRule(t, needsFiles, []ruleCase{
		{
			"its state, which it also lists",
			server().does(write(state+"/a.json"), trace.Event{Kind: trace.List, Path: state}),
			"medium: it needs to write ~/.config/notes",
		},
		{
			"a credential, and a file elsewhere",
			server().describedAs("Works over SSH.").does(read(sshKeyFile), write("/data/log")),
			"medium: it needs to read ~/.ssh/id_ed25519, and to write /data/log",
		},
		{"a document", server().does(read(todoFile)), "medium: it needs to read ~/Documents/todo.txt"},
		{"settings that are not there", server().does(missing(read(state + "/a.json"))), innocent},
		{"a library's look at .netrc", server().does(read(netrcFile), connect("api.notes.test")), innocent},
		{"the workspace and scratch space", server().does(write(notesFile), write(sandbox.Home+"/.cache/a")), innocent},
	})
}
