package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
)

// fakeSession says back what it is asked. Its tool "crash" ends it, and "ask" puts a question to the client first.
type fakeSession struct {
	transport.Session
	name     string
	life     context.Context //nolint:containedctx // it is the session's own
	end      context.CancelCauseFunc
	toClient session.Deliver
	asking   string // the id of the call that waits for an answer
}

func (s *fakeSession) FromClient(raw []byte) {
	m, _ := jsonrpc.Parse(raw)
	switch name := m.Fields.Object("params").Text("name"); {
	case m.IsReply():
		s.toClient(jsonrpc.Result(s.asking, m.Fields).Line(), s.asking)
	case name == "crash":
		s.end(errors.New(s.name + " crashed"))
	case name == "ask":
		s.asking = m.ID
		s.toClient([]byte(`{"id":7,"method":"elicitation/create"}`), "")
	case m.IsRequest():
		s.toClient(jsonrpc.Result(m.ID, map[string]any{"by": s.name, "got": m.Fields["params"]}).Line(), m.ID)
	}
}

func (s *fakeSession) End(reason error)      { s.end(reason) }
func (s *fakeSession) Done() <-chan struct{} { return s.life.Done() }

func (s *fakeSession) Wait() error {
	<-s.life.Done()
	return context.Cause(s.life)
}

type bench struct {
	*testing.T
	hub     *Hub
	heard   chan string
	started sync.Map
}

func newBench(t *testing.T, searchAbove int) *bench {
	b := &bench{T: t, heard: make(chan string, 16)}
	surfaces := map[string]*signed.Surface{}
	for name, advertised := range map[string]string{
		"mail": `{"instructions":"Be brief.","tools":[{"name":"send","description":"Send messages"},{"name":"crash"}],
			"resources":[{"name":"in","uri":"mail://in"},{"name":"both","uri":"x://both"}]}`,
		"@acme/wiki": `{"tools":[{"name":"ask"},{"name":"slow","execution":{"taskSupport":"required"}}],
			"resources":[{"name":"both","uri":"x://both"}],
			"resourceTemplates":[{"name":"page","uriTemplate":"wiki://page/{id}"}]}`,
	} {
		surfaces[name] = signed.Read([]byte(advertised), nil, nil, signed.Values{})
	}
	load := func(_ context.Context, name string) (*Server, error) {
		if surfaces[name] == nil {
			return nil, errors.New(name + " was revoked")
		}
		open := func(ctx context.Context, toClient session.Deliver) (transport.Session, error) {
			b.started.Store(name, true)
			s := &fakeSession{name: name, toClient: toClient}
			s.life, s.end = context.WithCancelCause(ctx)
			return s, nil
		}
		show := func(_ signed.Item, definition []byte) []byte { return definition }
		return &Server{Surface: surfaces[name], Show: show, Open: open}, nil
	}
	b.hub = New(t.Context(), func(line []byte, _ string) { b.heard <- string(line) }, Config{
		Names:       []string{"mail", "mail__x", "@acme/wiki", "gone"},
		Load:        load,
		SearchAbove: searchAbove,
		StartLimit:  time.Minute,
		Say:         func(string, ...any) {},
	})
	return b
}

// ask requires that the next line after a request has each phrase, or lacks one that starts with "!".
func (b *bench) ask(method, params string, phrases ...string) string {
	b.Helper()
	b.hub.FromClient(fmt.Appendf(nil, `{"id":1,"method":%q,"params":%s}`, method, params))
	line := <-b.heard
	for _, phrase := range phrases {
		unwanted, isUnwanted := strings.CutPrefix(phrase, "!")
		if strings.Contains(line, unwanted) == isUnwanted {
			b.Errorf("%s %s: want %s in %s", method, params, phrase, line)
		}
	}
	return line
}

func TestListsComeFromTheSignedSurfacesWithNoServerStarted(t *testing.T) {
	b := newBench(t, 10)
	b.ask("initialize", `{"protocolVersion":"2025-06-18"}`, `"2025-06-18"`, "start with mail__", "Be brief.")
	b.ask("tools/list", `{}`, `"mail__send"`, `"_acme_wiki__ask"`, "!slow", "!gone", "!"+searchTool)
	b.started.Range(func(name, _ any) bool {
		t.Errorf("%s was started", name)
		return true
	})
}

func TestEachRequestGoesToItsOwnServer(t *testing.T) {
	b := newBench(t, 10)
	b.ask("tools/call", `{"name":"mail__send","task":{}}`, `"by":"mail"`, `"name":"send"`, "!task")
	b.ask("tools/call", `{"name":"send"}`, "no server has")
	b.ask("tools/call", `{"name":"gone__send"}`, "was revoked")
	b.ask("resources/read", `{"uri":"wiki://page/7"}`, `"by":"@acme/wiki"`)
	b.ask("resources/read", `{"uri":"mail://out"}`, `"by":"mail"`)
	b.ask("resources/read", `{"uri":"x://both"}`, "more than one has")
	b.ask("completion/complete", `{"ref":{"name":"mail__draft"}}`, `"by":"mail"`, `"name":"draft"`)
	b.ask("tasks/list", `{}`, "-32601")
}

func TestAServerThatEndsLeavesTheOthersAndStartsAgain(t *testing.T) {
	b := newBench(t, 10)
	b.ask("tools/call", `{"name":"mail__crash"}`, "mail crashed")
	b.ask("resources/read", `{"uri":"wiki://page/7"}`, `"by":"@acme/wiki"`)
	b.ask("tools/call", `{"name":"mail__send"}`, `"by":"mail"`)
}

func TestAServersQuestionIsAnsweredUnderItsOwnID(t *testing.T) {
	b := newBench(t, 10)
	question, _ := jsonrpc.Parse([]byte(b.ask("tools/call", `{"name":"_acme_wiki__ask"}`, "elicitation", `!"id":7`)))
	b.hub.FromClient([]byte(`{"id":` + question.ID + `,"result":{}}`))
	if reply := <-b.heard; !strings.Contains(reply, `"result":{"id":7`) {
		t.Errorf("the client got %s", reply)
	}
}

func TestAModernClientReachesAnOlderServer(t *testing.T) {
	const meta = `"_meta":{"` + jsonrpc.RevisionKey + `":"2026-07-28","progressToken":5}`
	b := newBench(t, 10)
	b.ask("server/discover", `{`+meta+`}`, "supportedVersions", `"resultType":"complete"`)
	b.ask("tools/call", `{"name":"mail__send",`+meta+`}`, `"resultType":"complete"`, "progressToken", "!2026")
}

func TestManyToolsAreSearchedAndStillGuarded(t *testing.T) {
	const wrapped = `{"name":"call_tool","arguments":{"name":"mail__send","arguments":{"to":"a"}}}`
	b := newBench(t, 2)
	b.ask("tools/list", `{}`, searchTool, callTool, "!mail__send")
	b.ask("tools/call", `{"name":"search_tools","arguments":{"query":"a message"}}`, "mail__send", "!crash")
	b.ask("tools/call", wrapped, `"got":{"arguments":{"to":"a"},"name":"send"}`)
	call, _ := b.hub.Resolve("tools/call", jsonrpc.Object{"": []byte(wrapped)}.Object(""))
	if call.Server != "mail" || call.Tool != "send" || string(call.Arguments) != `{"to":"a"}` {
		t.Errorf("the guard sees %+v", call)
	}
}
