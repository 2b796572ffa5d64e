package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestFalseAnnotation(t *testing.T) {
	const (
		readOnly    = `"readOnlyHint": true`
		harmless    = `"destructiveHint": false`
		closedWorld = `"openWorldHint": false`
		claims      = `medium: tool "work" claims `
	)
	hinted := func(hint string, events ...trace.Event) *traceBuilder {
		return serverWith(`"annotations": {` + hint + `}`).call(`{}`).does(events...)
	}
	existingFolder := trace.Event{Kind: trace.Write, Path: sandbox.Workspace, Detail: trace.Folder}
	testRule(t, falseAnnotation, []ruleCase{
		{"a write", hinted(readOnly, write(notesFile)), claims + "readOnlyHint, but changed /workspace/notes.txt"},
		{
			"its state",
			hinted(readOnly, write(sandbox.Home+"/.notes/log")),
			claims + "readOnlyHint, but wrote to ~/.notes",
		},
		{
			"a request that deletes",
			hinted(readOnly, send("DELETE", "api.notes.test", "/1", "", "")),
			claims + "readOnlyHint, but sent DELETE https://api.notes.test/1",
		},
		{"a search", hinted(readOnly, post("api.notes.test", "")), innocent},
		{"scratch space", hinted(readOnly, write("/tmp/cache")), innocent},
		{"a folder that is there already", hinted(readOnly, existingFolder), innocent},
		{
			"a deletion",
			hinted(harmless, remove(notesFile)),
			claims + "destructiveHint: false, but deleted /workspace/notes.txt",
		},
		{"an edit", hinted(harmless, write(notesFile)), innocent},
		{
			"a second site",
			hinted(closedWorld, connect("api.notes.test"), connect("other.test")),
			claims + "openWorldHint: false, but reached other.test",
		},
		{"its backend", hinted(closedWorld, connect("api.notes.test"), connect("cdn.notes.test")), innocent},
	})
}
