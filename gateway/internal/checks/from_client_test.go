package checks

import (
	"testing"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

func TestKnownMethod(t *testing.T) {
	check := knownMethod{requests: clientRequests, notifications: clientNotifications}
	wantUntouched(t, check, clientRequest(t, "tools/call", "{}"))
	wantUntouched(t, check, notification(t, "notifications/initialized", "{}"))
	wantUntouched(t, check, resultOf(t, "", "{}"))

	notFound := vetError(jsonrpc.MethodNotFound, "Method not found")
	wantDecision(t, check.Check(clientRequest(t, "Tools/call", "{}")), Refuse, notFound)
	wantDecision(t, check.Check(notification(t, "tools/call", `{"name":"delete"}`)), Drop, "")
}

func TestLoggedArguments(t *testing.T) {
	for _, c := range []struct {
		enabled        bool
		method, params string
		want           any
	}{
		{true, "tools/call", `{"arguments":{"text":"a secret"}}`, `{"text":"a [removed]"}`},
		{true, "resources/read", `{"uri":"file:///a"}`, `"file:///a"`},
		{true, "completion/complete", `{"arguments":{}}`, nil},
		{false, "tools/call", `{"arguments":{}}`, nil},
	} {
		m := clientRequest(t, c.method, c.params)
		wantUntouched(t, loggedArguments{enabled: c.enabled, mask: removeSecret}, m)
		if got := m.Request.Record["arguments"]; got != c.want {
			t.Errorf("%s, enabled %t: the record has %v", c.method, c.enabled, got)
		}
	}
}

func TestExactKeys(t *testing.T) {
	var violations reported
	check := exactKeys{report: violations.report}
	wantUntouched(t, check, clientRequest(t, "tools/call", `{"name":"echo","arguments":{"Name":"Ann"}}`))
	violations.want(t)

	got := check.Check(clientRequest(t, "resources/read", `{"uri":"a","URI":"b"}`))
	wantDecision(t, got, Refuse, vetError(jsonrpc.InvalidParams, `the key "URI" is refused`))
	violations.want(t, "protocol: refused a message from the client: a key differs from the protocol's only in case")
}

func TestApprovedItem(t *testing.T) {
	var violations reported
	check := approvedItem{entry: "notes", surface: notesSurface(), changed: &changedItems{}, report: violations.report}
	wantUntouched(t, check, clientRequest(t, "tools/call", `{"name":"echo"}`))
	wantUntouched(t, check, clientRequest(t, "prompts/get", `{"name":"greet"}`))
	wantUntouched(t, check, clientRequest(t, "resources/read", `{"uri":"file:///new"}`))
	violations.want(t)

	const grant = ". If it is needed, ask an admin for: vet approve notes --grant tool=delete --reason TEXT"
	for _, c := range []struct{ method, name, item, advice string }{
		{"tools/call", "delete", `the tool "delete"`, grant},
		{"tools/call", "Echo", `the tool "Echo"`, ` (did you mean "echo"?)`},
		{"tools/call", "greet", `the tool "greet"`, ""},
		{"prompts/get", "echo", `the prompt "echo"`, ""},
	} {
		got := check.Check(clientRequest(t, c.method, `{"name":"`+c.name+`"}`))
		wantDecision(t, got, Refuse, vetError(jsonrpc.InvalidParams, c.item+" is not approved"+c.advice))
		violations.want(t, "call: refused a call of "+c.item+", which is not approved")
	}
}

func TestSignedSchema(t *testing.T) {
	check := signedSchema{surface: notesSurface()}
	wantUntouched(t, check, clientRequest(t, "tools/call", `{"name":"echo","arguments":{"text":"a"}}`))
	wantUntouched(t, check, clientRequest(t, "tools/call", `{"name":"echo","arguments":null}`))
	wantUntouched(t, check, clientRequest(t, "tools/call", `{"name":"echo"}`))
	wantUntouched(t, check, clientRequest(t, "prompts/get", `{"name":"echo","arguments":{"text":1}}`))

	const refusal = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"text":"vet: the arguments do not fit the ` +
		`approved schema: - at '/text': got number, want string","type":"text"}],"isError":true}}`
	got := check.Check(clientRequest(t, "tools/call", `{"name":"echo","arguments":{"text":1}}`))
	wantDecision(t, got, Refuse, refusal)
	if got := check.Check(clientRequest(t, "tools/call", `{"name":"delete"}`)); got.Action != Refuse {
		t.Errorf("a tool with no signed schema got the action %d", got.Action)
	}
}

func TestGrantedCapabilities(t *testing.T) {
	const offered = `{"elicitation":{},"roots":{},"sampling":{},"tasks":{}}`
	inMeta := func(capabilities string) string {
		return `{"_meta":{"` + jsonrpc.CapabilitiesKey + `":` + capabilities + `}}`
	}
	for _, c := range []struct {
		name           string
		check          grantedCapabilities
		method, params string
		want           string
	}{
		{
			name:   "a local server with no rights",
			check:  grantedCapabilities{offerRoots: true},
			method: "initialize",
			params: `{"capabilities":` + offered + `}`,
			want:   `{"capabilities":{"roots":{"listChanged":true},"tasks":{}}}`,
		},
		{
			name:   "a remote server that may sample",
			check:  grantedCapabilities{rights: clientRights{granted: []string{sampling}}},
			method: "initialize",
			params: `{"capabilities":` + offered + `}`,
			want:   `{"capabilities":{"sampling":{},"tasks":{}}}`,
		},
		{
			name:   "the revision with no greeting",
			check:  grantedCapabilities{offerRoots: true},
			method: "tools/list",
			params: inMeta(offered),
			want:   inMeta(`{"roots":{},"tasks":{}}`),
		},
	} {
		got := c.check.Check(clientRequest(t, c.method, c.params))
		if params := got.Outgoing().Fields["params"]; got.Action != Forward || string(params) != c.want {
			t.Errorf("%s: action %d, with the params %s", c.name, got.Action, params)
		}
	}
	wantUntouched(t, grantedCapabilities{}, clientRequest(t, "tools/list", `{"capabilities": `+offered+`}`))
}
