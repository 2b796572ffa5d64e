package mcpwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

var silentPeer = Peer{OnMessage: func(string, json.RawMessage) any { return nil }, OnNoise: func([]byte) {}}

const noSuchMethod = `"error":{"code":-32601,"message":"no such method"}`

// fakeServer is a Transport that answers each request with the next reply for its method, such as
// `"result":{}`. It repeats the last reply, and refuses a method that has none.
type fakeServer struct {
	replies  map[string][]string
	received []Object
	outgoing chan []byte
}

func connect(t *testing.T, peer Peer, replies map[string][]string) (*Client, *fakeServer) {
	server := &fakeServer{replies: replies, outgoing: make(chan []byte)}
	t.Cleanup(func() { close(server.outgoing) })
	return NewClient(server, peer), server
}

func (s *fakeServer) Serve(deliver func([]byte)) error {
	for message := range s.outgoing {
		deliver(message)
	}
	return ErrClosed
}

func (s *fakeServer) Send(_ context.Context, data []byte) error {
	message := AsObject(data)
	s.received = append(s.received, message)
	if message.Has("id") && message.Has("method") {
		s.outgoing <- fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, message["id"], s.next(message.Text("method")))
	}
	return nil
}

func (s *fakeServer) next(method string) string {
	replies := s.replies[method]
	if len(replies) == 0 {
		return noSuchMethod
	}
	if len(replies) > 1 {
		s.replies[method] = replies[1:]
	}
	return replies[0]
}

func (s *fakeServer) methods() string {
	var methods []string
	for _, message := range s.received {
		methods = append(methods, message.Text("method"))
	}
	return strings.Join(methods, " ")
}

func TestReceiveTellsMessagesFromNoise(t *testing.T) {
	const log = `{"jsonrpc":"2.0","method":"log"}`
	for _, c := range []struct{ name, line, want string }{
		{"blank", " \r", ""},
		{"byte order mark", "\ufeff" + log, "heard log;"},
		{"batch", "[" + log + "," + log + "]", "heard log;heard log;"},
		{"banner", "[info] ready", "noise [info] ready;"},
		{"banner with no line end", "ready" + log, "noise ready;heard log;"},
		{"JSON that is no JSON-RPC", `{"method":"GET"}`, `noise {"method":"GET"};`},
		{"response to nothing", `{"id":9,"result":1}`, `noise {"id":9,"result":1};`},
		{"id with no result", `{"id":1}`, `noise {"id":1};`},
		{"null result", `{"id":1,"result":null}`, "response;"},
		{"id as a string", `{"id":"1","result":1}`, "response;"},
		{"too deep", strings.Repeat("[", MaxDepth+1), "noise " + UnreadNoise + "it nests more than 200 deep;"},
	} {
		got := ""
		client, _ := connect(t, Peer{
			OnMessage: func(method string, _ json.RawMessage) any { got += "heard " + method + ";"; return nil },
			OnNoise:   func(line []byte) { got += "noise " + string(line) + ";" },
		}, nil)
		_, waiter := client.addPending()
		client.receive([]byte(c.line))
		if len(waiter) > 0 {
			got += "response;"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRequestThatThePeerRefusesGetsAnError(t *testing.T) {
	client, server := connect(t, silentPeer, nil)
	client.receive([]byte(`{"jsonrpc":"2.0","id":"a","method":"roots/list"}`))
	got, _ := json.Marshal(server.received)
	want := `[{"error":{"code":-32601,"message":"Method not found"},"id":"a","jsonrpc":"2.0"}]`
	if string(got) != want {
		t.Errorf("the server got %s", got)
	}
}

func TestOpen(t *testing.T) {
	const accepted = `"result":{"instructions":"hi"}`
	const wrongVersion = `"error":{"code":-32602,"message":"Unsupported protocol version"}`
	for _, c := range []struct {
		replies map[string][]string
		want    string
		fails   bool
	}{
		{map[string][]string{"initialize": {accepted}}, "initialize notifications/initialized", false},
		{
			map[string][]string{"initialize": {wrongVersion, accepted}},
			"initialize initialize notifications/initialized", false,
		},
		{map[string][]string{"server/discover": {accepted}}, "initialize server/discover", false},
		{nil, "initialize server/discover", true},
	} {
		client, server := connect(t, silentPeer, c.replies)
		opening, err := client.Open(t.Context())
		opened := AsObject(opening).Text("instructions") == "hi"
		if server.methods() != c.want || isRefusal(err) != c.fails || opened == c.fails {
			t.Errorf("sent %q and got %s, %v; want to send %q", server.methods(), opening, err, c.want)
		}
	}
}

func TestRequestAnswersAServerThatNeedsInput(t *testing.T) {
	const needsInput = `"result":{"resultType":"input_required","requestState":"s",` +
		`"inputRequests":{"a":{"method":"roots/list"}}}`
	peer := Peer{OnMessage: func(method string, _ json.RawMessage) any { return method }}
	client, server := connect(t, peer, map[string][]string{"once": {needsInput, `"result":7`}, "always": {needsInput}})
	client.modern = true

	if result, err := client.Request(t.Context(), "once", nil); err != nil || string(result) != "7" {
		t.Fatalf("got %s, %v", result, err)
	}
	params := AsObject(server.received[1]["params"])
	if string(params["inputResponses"]) != `{"a":"roots/list"}` || params.Text("requestState") != "s" {
		t.Errorf("the second request had %s", params)
	}
	_, err := client.Request(t.Context(), "always", nil)
	if sent := strings.Count(server.methods(), "always"); !isRefusal(err) || sent != 1+maxInputRounds {
		t.Errorf("after %d requests: %v", sent, err)
	}
}

func TestRequestFetchesTheResultOfATask(t *testing.T) {
	client, _ := connect(t, silentPeer, map[string][]string{
		"tools/call":   {`"result":{"task":{"taskId":"t"}}`},
		"tasks/result": {`"result":7`},
	})
	result, err := client.Request(t.Context(), "tools/call", map[string]any{"task": struct{}{}})
	if err != nil || string(result) != "7" {
		t.Errorf("got %s, %v", result, err)
	}
}

func TestRequestEndsWithTheServersOutput(t *testing.T) {
	client := NewClient(NewStdio(io.Discard, strings.NewReader("bye\n")), silentPeer)
	if _, err := client.Request(t.Context(), "ping", nil); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestListFollowsPages(t *testing.T) {
	const first = `"result":{"tools":[1],"nextCursor":"a"}`
	for _, c := range []struct {
		name         string
		pages        []string
		tools        string
		gaps, oddity []string
	}{
		{name: "overlapping pages", pages: []string{first, `"result":{"tools":[1,2]}`}, tools: "[1,2]"},
		{name: "empty cursor", pages: []string{`"result":{"tools":[1],"nextCursor":""}`, noSuchMethod}, tools: "[1]"},
		{name: "no such list", tools: "[]"},
		{
			name:   "repeated cursor",
			pages:  []string{first},
			tools:  "[1]",
			oddity: []string{"tools/list gives the same cursor again and again"},
		},
		{
			name:  "later page refused",
			pages: []string{first, noSuchMethod},
			tools: "[1]",
			gaps:  []string{"tools/list failed: error -32601: no such method"},
		},
	} {
		client, _ := connect(t, silentPeer, map[string][]string{"tools/list": c.pages})
		got := client.List(t.Context(), nil, time.Minute, nil)
		tools := string(AsObject(got.Surface)["tools"])
		if tools != c.tools || !slices.Equal(got.Gaps, c.gaps) || !slices.Equal(got.Anomalies, c.oddity) {
			t.Errorf("%s: tools %s, gaps %q, oddity %q", c.name, tools, got.Gaps, got.Anomalies)
		}
	}
}

func TestListKeepsUnknownKeysAndMissesOnlyWhatWasAnnounced(t *testing.T) {
	client, _ := connect(t, silentPeer, map[string][]string{"tools/list": {`"result":{"tools":[],"x":1,"ttlMs":5}`}})
	opening := []byte(`{"protocolVersion":"v","capabilities":{"prompts":{}}}`)
	hung := []string{"prompts/list", "resources/list"}
	got := client.List(t.Context(), opening, time.Minute, hung)

	const want = `{"capabilities":{"prompts":{}},"prompts":[],"resourceTemplates":[],"resources":[],` +
		`"tools":[],"tools/list":{"x":1}}`
	if string(got.Surface) != want {
		t.Errorf("the surface is %s", got.Surface)
	}
	if !slices.Equal(got.Hung, hung) || !slices.Equal(got.Gaps, []string{"prompts/list got no answer within 1m0s"}) {
		t.Errorf("hung %q, gaps %q", got.Hung, got.Gaps)
	}
}
