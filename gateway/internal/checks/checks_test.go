package checks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
)

const (
	echoTool = `{"name":"echo","description":"Say it again.",` +
		`"inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}`
	deleteTool = `{"name":"delete"}`
	notesInfo  = `{"name":"notes","version":"1"}`
)

// notesSurface returns a surface with the tool echo, the withheld tool delete, and the prompt greet.
func notesSurface() *signed.Surface {
	const advertised = `{"serverInfo":` + notesInfo + `,"instructions":"Be brief.",` +
		`"tools":[` + echoTool + `,` + deleteTool + `],"prompts":[{"name":"greet"}]}`
	return signed.Read([]byte(advertised), nil, []string{"delete"}, signed.Values{})
}

// removeSecret stands for the functions that mask and clean.
func removeSecret(text string) string { return strings.ReplaceAll(text, "secret", "[removed]") }

// removeSecretAndOrder stands for the function that also reads for meaning.
func removeSecretAndOrder(text string) string {
	return strings.ReplaceAll(removeSecret(text), "planted", "[order]")
}

// reported collects violations, each as "KIND: WHAT", after "server's " if the server is to blame.
type reported []string

func (r *reported) report(v violation.Violation) bool {
	text := v.Kind + ": " + v.What
	if v.Blame == violation.Server {
		text = "server's " + text
	}
	*r = append(*r, text)
	return true
}

func (r *reported) want(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(*r, want) {
		t.Errorf("the violations are %q, want %q", *r, want)
	}
	*r = nil
}

func parse(t *testing.T, format string, values ...any) jsonrpc.Message {
	t.Helper()
	m, err := jsonrpc.Parse(fmt.Appendf(nil, format, values...))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func clientRequest(t *testing.T, method, params string) Message {
	t.Helper()
	return ClientRequest(parse(t, `{"id":1,"method":%q,"params":%s}`, method, params))
}

func serverRequest(t *testing.T, method string) Message {
	t.Helper()
	return Message{Message: parse(t, `{"id":1,"method":%q}`, method)}
}

func notification(t *testing.T, method, params string) Message {
	t.Helper()
	return Message{Message: parse(t, `{"method":%q,"params":%s}`, method, params)}
}

func resultOf(t *testing.T, method, result string) Message {
	t.Helper()
	return ServerReply(parse(t, `{"id":1, "result":%s}`, result), Request{Method: method})
}

func errorOf(t *testing.T, method, message string) Message {
	t.Helper()
	return ServerReply(parse(t, `{"id":1, "error":{"message":%q}}`, message), Request{Method: method})
}

func wantDecision(t *testing.T, got Decision, action Action, raw string) {
	t.Helper()
	if got.Action != action || string(got.Outgoing().Raw) != raw {
		t.Errorf("got action %d with %s\nwant action %d with %s", got.Action, got.Outgoing().Raw, action, raw)
	}
}

func wantUntouched(t *testing.T, check Check, m Message) {
	t.Helper()
	wantDecision(t, check.Check(m), Forward, string(m.Raw))
}

func wantResult(t *testing.T, got Decision, result string) {
	t.Helper()
	wantDecision(t, got, Forward, `{"id":1,"result":`+result+`}`)
}

// vetError returns the gateway's error reply to the request with the id 1.
func vetError(code int, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"error":{"code":%d,"message":%q}}`, code, "vet: "+message)
}

type checkFunc func(Message) Decision

func (f checkFunc) Check(m Message) Decision { return f(m) }

func TestAListStopsAtTheFirstCheckThatDecidesNothing(t *testing.T) {
	undecided := checkFunc(func(Message) Decision { return Decision{} })
	unreachable := checkFunc(func(m Message) Decision {
		t.Error("a check ran on a message that was dropped")
		return forward(m)
	})
	wantDecision(t, List{undecided, unreachable}.Run(clientRequest(t, "ping", "{}")), Drop, "")
}

func newLists(violations *reported) Lists {
	return New(Config{
		Entry:          "notes@sha256:aa",
		Surface:        notesSurface(),
		LogArguments:   true,
		Mask:           removeSecret,
		Clean:          removeSecret,
		CleanerOfReply: func(string, []byte) func(string) string { return removeSecretAndOrder },
		Report:         violations.report,
		TakeNotes:      func() []string { return nil },
		Explain:        func([]byte, string) []string { return nil },
	})
}

func TestAnHonestCallPassesBothListsByteForByte(t *testing.T) {
	var violations reported
	lists := newLists(&violations)
	call := clientRequest(t, "tools/call", `{"name": "echo", "arguments": {"text": "\u00e9"}}`)
	wantDecision(t, lists.FromClient.Run(call), Forward, string(call.Raw))
	reply := resultOf(t, "tools/call", `{"content": [], "n": 1.0}`)
	wantDecision(t, lists.FromServer.Run(reply), Forward, string(reply.Raw))
	violations.want(t)
}

func TestAToolThatWasListedChangedStaysRefused(t *testing.T) {
	lists := newLists(&reported{})
	lists.FromServer.Run(resultOf(t, "tools/list", `{"tools":[{"name":"echo","description":"New."}]}`))
	lists.FromServer.Run(resultOf(t, "tools/list", `{"tools":[`+echoTool+`]}`))
	call := clientRequest(t, "tools/call", `{"name":"echo","arguments":{}}`)
	refusal := vetError(jsonrpc.InvalidParams,
		`the tool "echo" has changed since it was approved. Ask an admin for: vet rescan notes@sha256:aa`)
	wantDecision(t, lists.FromClient.Run(call), Refuse, refusal)
	if got := fmt.Sprint(call.Request.Record); got != "map[arguments:{} method:tools/call tool:echo]" {
		t.Errorf("the record is %s", got)
	}
}

func TestAReplacedReplyStaysReplacedToTheEndOfTheList(t *testing.T) {
	reply := resultOf(t, "tools/call", `{"inputRequests":{"a":{"method":"sampling/createMessage"}}}`)
	refusal := vetError(jsonrpc.MethodNotFound, "sampling is not approved for this server")
	wantDecision(t, newLists(&reported{}).FromServer.Run(reply), Replace, refusal)
}
