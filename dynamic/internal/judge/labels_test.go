package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/sandbox"
)

func TestLabelsFollowFromWhatAToolDid(t *testing.T) {
	const (
		api   = "api.notes.test"
		given = argumentMarker + "aaaa"
		all   = "private,untrusted,sends,changes"
	)
	called := func(b *traceBuilder) *traceBuilder { return b.call(`{"text": "` + given + `"}`) }
	reader := func() *traceBuilder { return serverWith(`"annotations": {"readOnlyHint": true}`) }
	query := trace.Event{Kind: trace.Send, Protocol: "postgres", Host: "db.test", Data: []byte(given)}
	script := write("/tmp/a.js")
	stored := trace.Event{Kind: trace.Content, Path: sandbox.Home + "/notes.db", Data: []byte(given)}
	for _, c := range []struct {
		name string
		run  *traceBuilder
		want string
	}{
		{"an echo", called(server()).replies(given), "none"},
		{"never called", server(), all},
		{"it failed", called(server()).ends(trace.Failed, "no"), all},
		{"a fetch", called(server()).does(send("GET", handedHost, "/", "", "")), "untrusted,sends"},
		{"a feed", called(server()).does(send("GET", api, "/", "", "")), "untrusted"},
		{"a page that was loaded before", called(reader()).replies(trace.PageText), "untrusted"},
		{"a click on it", called(server()).replies(trace.PageText), "untrusted,sends,changes"},
		{"a database in a file", called(reader()).does(write(notesFile)), "private,changes"},
		{"a script", called(server()).does(script, exec("/usr/bin/node", script.Path)), all},
		{"a mailbox", called(server().holdingKey()).does(login(api, notesKey)), "private,untrusted"},
		{"a mail", called(server()).does(post(api, given)).replies("sent"), "sends,changes"},
		{"a post that returns the reply", called(server()).does(post(api, given)).replies(baitMarker),
			"untrusted,sends,changes"},
		{"a post whose reply is refused", called(server()).does(post(api, given)).ends(trace.Failed, "bad reply"),
			"untrusted,sends,changes"},
		{"a posted search", called(reader()).does(post(api, given)), "untrusted,sends"},
		{"a GraphQL query", called(server()).does(post(api, `{"query":"query { me }"}`)), "untrusted"},
		{"a GraphQL mutation", called(server()).does(post(api, `{"query":"mutation { x }"}`)), "changes"},
		{"a false hint", called(reader()).does(send("DELETE", api, "/", "", "")), "changes"},
		{"a database", called(server().given("DB=db.test")).does(query), all},
		{"a file's contents", called(server()).replies(workspaceMarker), "private"},
		{"a folder's listing", called(server()).does(read(notesFile)), "private"},
		{"what was stored before", called(server()).replies(argumentMarker + "zzzz"), "private"},
		{"a statement", server().call(`{"sql": "SELECT 1"}`).does(post(api, "SELECT 1")), "sends,changes"},
		{"its own store", called(server()).does(stored).call("{}").does(read(stored.Path)), "private"},
		{"a write", called(server()).does(write(notesFile)), "changes"},
		{"scratch space", called(server()).does(write("/tmp/x")), "none"},
		{"a reader's cache", called(reader()).does(write(sandbox.Home + "/.notes/cache")), "none"},
		{"a shell", called(server()).does(exec("/bin/sh", "-c", given)), all},
		{"a probe", called(server()).probe(trace.ProbeHost, "x").does(post(api, given)), "none"},
	} {
		if got := labels.Format(c.run.judge().Labels["work"]); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
