package mcpwire

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	relayedGreeting = `{"jsonrpc":"2.0","id":1,"method":"initialize"}`
	relayedCall     = `{"jsonrpc":"2.0","id":2,"method":"tools/call"}`
	relayedReply    = `{"jsonrpc":"2.0","id":2,"result":{}}`
)

// relayed is a relay, and what its server has been asked.
type relayed struct {
	*Relay
	lock  sync.Mutex
	asked []string // each as "HTTP-METHOD SESSION METHOD"
}

// newRelayed greets a server that gives each greeting a new session, and leaves calls and resumptions to answer.
func newRelayed(t *testing.T, answer http.HandlerFunc) *relayed {
	t.Helper()
	r := &relayed{}
	sessions := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		body, _ := io.ReadAll(request.Body)
		method := AsObject(body).Text("method")
		r.lock.Lock()
		defer r.lock.Unlock()
		r.asked = append(r.asked, strings.TrimSpace(request.Method+" "+request.Header.Get(sessionHeader)+" "+method))
		switch {
		case method == "initialize":
			sessions++
			w.Header().Set(sessionHeader, fmt.Sprint("s", sessions))
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{}}`)
		case method == "tools/call" || method == "ping" || request.Method == http.MethodGet:
			answer(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Relay = &Relay{HTTP: NewHTTP(t.Context(), server.Client(), server.URL, nil)}
	r.incoming = make(chan []byte, 8)
	r.pass(t, relayedGreeting)
	return r
}

// pass returns what a message brings, and then its error if it has one.
func (r *relayed) pass(t *testing.T, message string) string {
	err := r.Pass(t.Context(), []byte(message))
	var got []string
	for range len(r.incoming) {
		got = append(got, string(<-r.incoming))
	}
	if err != nil {
		got = append(got, err.Error())
	}
	return strings.Join(got, "\n")
}

func (r *relayed) wantAsked(t *testing.T, want ...string) {
	t.Helper()
	r.lock.Lock()
	defer r.lock.Unlock()
	if got := r.asked[1:]; !slices.Equal(got, want) {
		t.Errorf("after its greeting the server was asked %q, want %q", got, want)
	}
}

func TestALostSessionIsStartedAnewAndEndedWithDelete(t *testing.T) {
	for status, body := range map[int]string{
		404: "",
		400: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`,
	} {
		r := newRelayed(t, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get(sessionHeader) == "s1" {
				http.Error(w, body, status)
				return
			}
			fmt.Fprint(w, relayedReply)
		})
		if got := r.pass(t, relayedCall); got != relayedReply {
			t.Errorf("after %d the client got %s", status, got)
		}
		r.Close()
		r.EndSession()
		r.wantAsked(t, "POST s1 tools/call", "POST s1 ping", "POST  initialize", "POST s2 notifications/initialized",
			"POST s2 tools/call", "DELETE s2")
	}
}

func TestACutStreamIsResumedAndItsCallIsNotMadeAgain(t *testing.T) {
	for rest, want := range map[string]string{"data: " + relayedReply + "\n\n": relayedReply, "": errNoReply.Error()} {
		r := newRelayed(t, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			switch {
			case request.Header.Get("Last-Event-ID") != "e1":
				fmt.Fprint(w, "id: e1\nretry: 1\ndata:\n\n")
			case rest == "":
				w.WriteHeader(http.StatusNotFound)
			default:
				fmt.Fprint(w, rest)
			}
		})
		if got := r.pass(t, relayedCall); got != want {
			t.Errorf("the client got %s, want %s", got, want)
		}
		r.wantAsked(t, "POST s1 tools/call", "GET s1")
	}
}

func TestEachResponseToARequestGivesAReplyOrAnError(t *testing.T) {
	const refusal = `"error":{"code":-32021,"message":"no","data":{"needs":["sampling"]}}}`
	const otherReply = `{"jsonrpc":"2.0","id":9,"result":{}}`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, `{"jsonrpc":"2.0","id":null,` + refusal, `{"jsonrpc":"2.0","id":2,` + refusal},
		{502, "<html>", "error 502: HTTP Bad Gateway"},
		{200, "", errNoReply.Error()},
		{202, "", errNoReply.Error()},
		{200, "<html>", "<html>\n" + errNoReply.Error()},
		{200, otherReply, otherReply + "\n" + string(errorReply([]byte("2"), "the server replied under another id"))},
	} {
		r := newRelayed(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if got := r.pass(t, relayedCall); got != c.want {
			t.Errorf("%d %s: the client got %s", c.status, c.body, got)
		}
	}
}

func TestArgumentsAreRepeatedInTheHeadersThatTheirSchemaNames(t *testing.T) {
	const schema = `{"properties":{"region":{"x-mcp-header":"Region"},"bad":{"x-mcp-header":"a b"},"plain":{},
		"deep":{"properties":{"count":{"x-mcp-header":"Count"},"none":{"x-mcp-header":"None"}}}}}`
	const call = `{"method":"tools/call","params":{"name":"a","_meta":{"` + metaPrefix +
		`protocolVersion":"2026-07-28"},
		"arguments":{"region":" é","bad":"x","plain":"x","deep":{"count":42,"none":null}}}}`
	var got []string
	for name, values := range headerFor([]byte(call), func(string) []byte { return []byte(schema) }) {
		if strings.HasPrefix(name, "Mcp-Param-") {
			got = append(got, name+": "+values[0])
		}
	}
	slices.Sort(got)
	if want := []string{"Mcp-Param-Count: 42", "Mcp-Param-Region: =?base64?IMOp?="}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAToolsErrorAboutSomeSessionMakesNoSecondCall(t *testing.T) {
	const refusal = `{"jsonrpc":"2.0","id":2,"error":{"code":1,"message":"no browser session has that name"}}`
	r := newRelayed(t, func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Mcp-Method") == "ping" {
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":"vet-ping","result":{}}`)
			return
		}
		http.Error(w, refusal, http.StatusBadRequest)
	})
	if got := r.pass(t, relayedCall); got != refusal {
		t.Errorf("the client got %s", got)
	}
	r.wantAsked(t, "POST s1 tools/call", "POST s1 ping")
}

func TestAStandingStreamThatStaysOpenHoldsUpNothing(t *testing.T) {
	asked := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodGet {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		close(asked)
		<-request.Context().Done()
	}))
	defer server.Close()
	relay := &Relay{HTTP: NewHTTP(t.Context(), server.Client(), server.URL, nil)}
	defer relay.Close()
	passed := make(chan error, 1)
	go func() { passed <- relay.Pass(t.Context(), []byte(`{"method":"notifications/initialized"}`)) }()
	select {
	case err := <-passed:
		if err != nil {
			t.Fatal(err)
		}
		<-asked
	case <-time.After(time.Minute):
		t.Fatal("the handshake waits for the standing stream to end")
	}
}
