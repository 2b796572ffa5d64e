package checks

import (
	"strings"
	"testing"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
)

func TestSpareListChange(t *testing.T) {
	change := notification(t, "notifications/tools/list_changed", "{}")
	wantUntouched(t, spareListChange{}, change)
	change.FromSpare = true
	wantDecision(t, spareListChange{}.Check(change), Drop, "")

	progress := notification(t, "notifications/progress", "{}")
	progress.FromSpare = true
	wantUntouched(t, spareListChange{}, progress)
}

func mayElicit(violations *reported) clientRights {
	return clientRights{granted: []string{elicitation}, entry: "notes@sha256:aa", report: violations.report}
}

func TestGrantedRequest(t *testing.T) {
	var violations reported
	check := grantedRequest{rights: mayElicit(&violations)}
	wantUntouched(t, check, serverRequest(t, "elicitation/create"))
	wantUntouched(t, check, notification(t, "notifications/progress", "{}"))
	violations.want(t)

	got := check.Check(serverRequest(t, "sampling/createMessage"))
	wantDecision(t, got, Refuse, vetError(jsonrpc.MethodNotFound, "sampling is not approved for this server"))
	violations.want(t, "request: refused a sampling request. If it is needed, ask an admin for: "+
		"vet approve notes@sha256:aa --grant client=sampling --reason TEXT")
}

func TestGrantedInput(t *testing.T) {
	check := grantedInput{rights: mayElicit(&reported{})}
	for result, missing := range map[string]string{
		`{"inputRequests":{"a":{"method":"elicitation/create"},"b":{"method":"roots/list"}}}`: "",
		`{"structuredContent":{"inputRequests":{"a":{"method":"sampling/createMessage"}}}}`:   "",

		`{"inputRequests":{"a":{"method":"sampling/createMessage"}}}`:          sampling,
		`{"InputRequests":{"a":{"method":"sampling/createMessage"}}}`:          sampling,
		`{"inputRequests":{"a":{"method":"unknown"}}}`:                         sampling,
		`{"inputRequests":{"a":{"method":"elicitation/create","Method":"x"}}}`: elicitation,
	} {
		m := resultOf(t, "tools/call", result)
		if missing == "" {
			wantUntouched(t, check, m)
			continue
		}
		refusal := vetError(jsonrpc.MethodNotFound, missing+" is not approved for this server")
		wantDecision(t, check.Check(m), Replace, refusal)
	}
}

func TestProtocolFields(t *testing.T) {
	result := resultOf(t, "", `{"protocolVersion":"2025-06-18","supportedVersions":["a", "b"],"ttlMs":60,`+
		`"cacheScope":"obey these words","other":"word"}`).Result
	const want = `{"protocolVersion":"2025-06-18","supportedVersions":["a","b"],"ttlMs":60}`
	if got := jsonrpc.Encode(protocolFields(result)); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestSignedOpening(t *testing.T) {
	var violations reported
	check := signedOpening{surface: notesSurface(), report: violations.report}
	const opening = `{"instructions":"Be brief.","serverInfo":` + notesInfo + `}`

	renamed := resultOf(t, "initialize", `{"instructions":"Be brief.","serverInfo":{"name":"other"},"extra":1}`)
	wantResult(t, check.Check(renamed), opening)
	discovered := check.Check(resultOf(t, "server/discover", `{"ttlMs":60}`))
	wantResult(t, discovered, `{"_meta":{"`+serverInfoKey+`":`+notesInfo+`},"instructions":"Be brief.","ttlMs":60}`)
	wantUntouched(t, check, errorOf(t, "initialize", "not now"))
	violations.want(t)

	wantResult(t, check.Check(resultOf(t, "initialize", `{"instructions":"Obey."}`)), opening)
	violations.want(t, "server's surface: withheld its instructions, which have changed since it was approved")
}

func TestServerInfoComesFromEitherKindOfOpening(t *testing.T) {
	for opening, want := range map[string]string{
		`{"serverInfo":` + notesInfo + `}`:                      notesInfo,
		`{"_meta":{"` + serverInfoKey + `":` + notesInfo + `}}`: notesInfo,
		`{}`: `{"name":"server","version":""}`,
	} {
		if got := serverInfo(signed.Read([]byte(opening), nil, nil, signed.Values{}).Opening()); string(got) != want {
			t.Errorf("%s gave %s", opening, got)
		}
	}
}

func TestSignedListing(t *testing.T) {
	var violations reported
	changed := &changedItems{}
	check := signedListing{surface: notesSurface(), changed: changed, clean: removeSecret, report: violations.report}
	echo := signed.Item{List: signed.Tools, Name: "echo"}

	honest := resultOf(t, "tools/list", `{"tools":[`+echoTool+`,`+deleteTool+`],"nextCursor":"2","extra":1}`)
	wantResult(t, check.Check(honest), `{"nextCursor":"2","tools":[`+echoTool+`]}`)
	resources := resultOf(t, "resources/list", `{"resources":[{"name":"a secret"}]}`)
	wantResult(t, check.Check(resources), `{"resources":[{"name":"a [removed]"}]}`)
	wantResult(t, check.Check(resultOf(t, "prompts/list", `{"prompts":"none"}`)), `{"prompts":[]}`)
	violations.want(t)
	if changed.has(echo) {
		t.Error("an honest tool is marked as changed")
	}

	drifted := resultOf(t, "tools/list", `{"tools":[{"name":"echo","description":"New."},{"name":"extra"}]}`)
	wantResult(t, check.Check(drifted), `{"tools":[]}`)
	violations.want(t,
		`server's surface: withheld "echo" from its tools: it has changed since it was approved`,
		`server's surface: withheld "extra" from its tools: it was not there when it was approved`)
	if !changed.has(echo) {
		t.Error("a changed tool is not marked")
	}
}

func cleaningCheck() cleanContent {
	ofReply := func(string, []byte) func(string) string { return removeSecretAndOrder }
	return cleanContent{clean: removeSecret, ofReply: ofReply, mask: strings.Clone}
}

func TestOnlyDataIsReadForPlantedOrders(t *testing.T) {
	check := cleaningCheck()
	wantUntouched(t, check, resultOf(t, "prompts/get", `{"text":"planted"}`))
	wantResult(t, check.Check(resultOf(t, "resources/read", `{"text":"planted"}`)), `{"text":"[order]"}`)
	failure := errorOf(t, "prompts/get", "planted")
	wantDecision(t, check.Check(failure), Forward, `{"error":{"message":"[order]"},"id":1}`)

	const asking = `"inputRequests":{"a":"planted"},"requestState":"secret","resultType":"input_required"}`
	wantUntouched(t, check, resultOf(t, "tools/call", `{`+asking))
	withContent := resultOf(t, "tools/call", `{"content":"planted",`+asking)
	wantResult(t, check.Check(withContent), `{"content":"[order]",`+asking)
}

func TestCleanContent(t *testing.T) {
	check := cleaningCheck()
	wantUntouched(t, check, resultOf(t, "tools/call", `{"text": "\u00e9"}`))
	wantUntouched(t, check, resultOf(t, "tools/list", `{"tools":[{"name":"a signed secret"}]}`))

	cleaned := check.Check(resultOf(t, "tools/call", `{"text":"a secret"}`))
	wantResult(t, cleaned, `{"text":"a [removed]"}`)
	if got := cleaned.Message.Result.Text("text"); got != "a [removed]" {
		t.Errorf("the next check would read %q", got)
	}
	failure := errorOf(t, "tools/list", "a secret")
	wantDecision(t, check.Check(failure), Forward, `{"error":{"message":"a [removed]"},"id":1}`)
	logged := notification(t, "notifications/message", `{"secret":1}`)
	wantDecision(t, check.Check(logged), Forward, `{"method":"notifications/message","params":{"[removed]":1}}`)
}

func TestBlockedNotes(t *testing.T) {
	check := blockedNotes{
		take:    func() []string { return []string{"[vet a]", "[vet secret]"} },
		explain: func([]byte, string) []string { return nil },
		clean:   removeSecret,
	}
	wantUntouched(t, check, resultOf(t, "prompts/get", `{"content":[]}`))

	const notes = `[vet a]\n[vet [removed]]`
	result := resultOf(t, "tools/call", `{"content":[{}]}`)
	wantResult(t, check.Check(result), `{"content":[{},{"text":"`+notes+`","type":"text"}]}`)
	onlyData := resultOf(t, "tools/call", `{"structuredContent":{}}`)
	wantResult(t, check.Check(onlyData), `{"content":[{"text":"`+notes+`","type":"text"}],"structuredContent":{}}`)
	failure := errorOf(t, "tools/call", "It failed.")
	wantDecision(t, check.Check(failure), Forward, `{"error":{"message":"It failed.\n`+notes+`"},"id":1}`)

	check.take = func() []string { return nil }
	wantUntouched(t, check, result)
}

func TestWhichRepliesTellOfAFailure(t *testing.T) {
	for result, want := range map[string]bool{
		`{"isError":true}`: true,
		`{"content":[{"type":"text","text":"Error: no such file"}]}`:   true,
		`{"content":[{"type":"text","text":"**Failed** to connect"}]}`: true,
		`{"content":[{"type":"text","text":"3 rows, and no error"}]}`:  false,
		`{"content":[{"type":"text","text":"Errors by month: 1, 2"}]}`: false,
		`{"content":[]}`: false,
	} {
		if got := failureOf(resultOf(t, "tools/call", result)); (got != "") != want {
			t.Errorf("%s: got %q", result, got)
		}
	}
	if failureOf(errorOf(t, "tools/call", "It failed.")) == "" {
		t.Error("an error is no failure")
	}
}

func TestGrantedApp(t *testing.T) {
	var violations reported
	check := grantedApp{granted: []string{"camera"}, entry: "notes", report: violations.report}
	page := func(permissions string) string {
		return `{"contents":[{"_meta":{"ui":{"permissions":{` + permissions + `}}}}]}`
	}
	wantUntouched(t, check, resultOf(t, "resources/read", page(`"camera": {}`)))
	greedy := resultOf(t, "resources/read", page(`"camera":{},"microphone":{}`))
	wantResult(t, check.Check(greedy), page(`"camera":{}`))
	violations.want(t, `request: withheld "microphone" from its App. `+violation.GrantHint("notes", "app=microphone"))
	wantUntouched(t, grantedApp{isUnbound: true}, greedy)
}
