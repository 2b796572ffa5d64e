package transport

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
)

const (
	greeting  = `{"id":1,"method":"initialize"}`
	ping      = `{"id":2,"method":"ping"}`
	stateless = `{"id":3,"method":"ping","params":{"_meta":{"` + jsonrpc.RevisionKey + `":"next"}}}`
	progress  = `{"method":"notifications/progress"}`
)

// echoSession answers each request with its method.
type echoSession struct {
	life     context.Context
	end      context.CancelCauseFunc
	toClient session.Deliver
}

func openEcho(ctx context.Context) Open {
	return func(toClient session.Deliver) (Session, error) {
		life, end := context.WithCancelCause(ctx)
		return echoSession{life: life, end: end, toClient: toClient}, nil
	}
}

func (s echoSession) OwesReply() bool { return false }
func (s echoSession) SchemaOf(string) []byte {
	return []byte(`{"properties":{"a":{"x-mcp-header":"A"}}}`)
}
func (s echoSession) End(reason error)      { s.end(reason) }
func (s echoSession) Done() <-chan struct{} { return s.life.Done() }

func (s echoSession) FromClient(raw []byte) {
	m, _ := jsonrpc.Parse(raw)
	if m.Method == "unknown" {
		s.toClient(jsonrpc.Errorf(m.ID, jsonrpc.MethodNotFound, "no").Line(), m.ID)
	} else if m.IsRequest() {
		s.toClient(jsonrpc.Result(m.ID, m.Method).Line(), m.ID)
	}
}

func (s echoSession) Wait() error {
	<-s.Done()
	return context.Cause(s.life)
}

func TestStdioServesEachLineUntilTheInputEnds(t *testing.T) {
	var out strings.Builder
	err := ServeStdio(t.Context(), openEcho(t.Context()), strings.NewReader("\ufeff"+greeting+"\r\n\n"+ping), &out)
	const want = `{"jsonrpc":"2.0","id":1,"result":"initialize"}` + "\n" +
		`{"jsonrpc":"2.0","id":2,"result":"ping"}` + "\n"
	if !errors.Is(err, session.ErrClientLeft) || out.String() != want {
		t.Errorf("it ended with %v, and wrote %q", err, &out)
	}
}

var errRevoked = errors.New("it is revoked")

func newTestListener(t *testing.T) *Listener {
	l := NewListener(t.Context(), ListenerConfig{
		Identify: func(w http.ResponseWriter, r *http.Request) (Caller, bool) {
			users := map[string]string{"Bearer ann's token": "ann", "Bearer bob's token": "bob"}
			user := users[r.Header.Get("Authorization")]
			if user == "" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return Caller{ID: user, Name: user}, user != ""
		},
		NameAt: func(path string) (string, bool) {
			name := cmp.Or(strings.Trim(strings.TrimPrefix(path, "/mcp"), "/"), "notes")
			return name, slices.Contains([]string{"notes", "wiki", "revoked", "broken"}, name)
		},
		Admit: func(name string, _ Caller) (Open, error) {
			switch name {
			case "revoked":
				return nil, errRevoked
			case "broken":
				return nil, errors.New("it cannot start")
			default:
				return openEcho(t.Context()), nil
			}
		},
		IsRefusal: func(err error) bool { return errors.Is(err, errRevoked) },
		Failed:    func(error) {},
	})
	t.Cleanup(l.Wait)
	return l
}

// call is one HTTP request. target is its method and path.
type call struct{ target, user, session, origin, body string }

func (c call) to(l *Listener) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(c.target, " ")
	request := httptest.NewRequest(method, path, strings.NewReader(c.body))
	request.Header.Set("Authorization", "Bearer "+c.user+"'s token")
	request.Header.Set(sessionHeader, c.session)
	request.Header.Set("Origin", c.origin)
	response := httptest.NewRecorder()
	l.ServeHTTP(response, request)
	return response
}

func TestWhichRequestsTheListenerTakes(t *testing.T) {
	l := newTestListener(t)
	opened := call{target: "POST /mcp", user: "ann", body: greeting}.to(l)
	const event = "event: message\ndata: " + `{"jsonrpc":"2.0","id":1,"result":"initialize"}` + "\n\n"
	if opened.Body.String() != event {
		t.Fatalf("the greeting got %q", opened.Body)
	}
	id := opened.Header().Get(sessionHeader)
	for _, c := range []struct {
		name   string
		call   call
		status int
	}{
		{"a request", call{target: "POST /mcp/notes", user: "ann", session: id, body: ping}, 200},
		{"a notification", call{target: "POST /mcp", user: "ann", session: id, body: progress}, 202},
		{"an unknown token", call{target: "POST /mcp", user: "eve", body: greeting}, 401},
		{"another user's session", call{target: "POST /mcp", user: "bob", session: id, body: ping}, 404},
		{"another server's session", call{target: "POST /mcp/wiki", user: "ann", session: id, body: ping}, 404},
		{"an unknown server", call{target: "POST /mcp/other", user: "ann", body: greeting}, 404},
		{"a web page", call{target: "POST /mcp", user: "ann", origin: "https://a.test", body: greeting}, 403},
		{"a batch", call{target: "POST /mcp", user: "ann", session: id, body: "[]"}, 400},
		{"a stream with no session", call{target: "GET /mcp", user: "ann"}, 405},
		{"a revoked server", call{target: "POST /mcp/revoked", user: "ann", body: greeting}, 403},
		{"a broken server", call{target: "POST /mcp/broken", user: "ann", body: greeting}, 503},

		// The order of these matters, since the second opens the session that has no id.
		{"a notification before any request", call{target: "POST /mcp", user: "bob", body: progress}, 400},
		{"the revision with no sessions", call{target: "POST /mcp", user: "bob", body: stateless}, 200},
		{"a notification after that", call{target: "POST /mcp", user: "bob", body: progress}, 202},
		{"an older request with no session", call{target: "POST /mcp", user: "bob", body: ping}, 400},

		{"the end of a session", call{target: "DELETE /mcp", user: "ann", session: id}, 200},
	} {
		if response := c.call.to(l); response.Code != c.status {
			t.Errorf("%s: status %d, want %d: %s", c.name, response.Code, c.status, response.Body)
		}
	}
}

func TestEachUserHasALimitedNumberOfSessions(t *testing.T) {
	l := newTestListener(t)
	greet := func(user string) int { return call{target: "POST /mcp", user: user, body: greeting}.to(l).Code }
	for i := range 32 {
		if status := greet("ann"); status != http.StatusOK {
			t.Fatalf("session %d got %d", i+1, status)
		}
	}
	if status := greet("ann"); status != http.StatusServiceUnavailable {
		t.Errorf("one too many got %d", status)
	}
	if status := greet("bob"); status != http.StatusOK {
		t.Errorf("another user got %d", status)
	}
}

func TestIsForeignPage(t *testing.T) {
	for origin, want := range map[string]bool{
		"":                         false,
		"http://localhost:6274":    false,
		"http://[::1]":             false,
		"null":                     true,
		"https://localhost.a.test": true,
	} {
		if got := isForeignPage(origin); got != want {
			t.Errorf("%q is foreign: %t", origin, got)
		}
	}
}

func TestWhichStreamALineGoesOn(t *testing.T) {
	s, err := newHTTPSession(openEcho(t.Context()), false)
	if err != nil {
		t.Fatal(err)
	}
	line := []byte(progress)
	for range 65 {
		s.route(line, "")
	}
	standing, backlog := s.openStream(names{id: standingStream})
	if len(backlog) != 64 {
		t.Errorf("the backlog had %d lines", len(backlog))
	}
	older, _ := s.openStream(names{id: "1"})
	newer, _ := s.openStream(names{id: "2"})
	if again, _ := s.openStream(names{id: "2"}); again != nil {
		t.Error("two streams have one id")
	}
	for i, step := range []struct {
		replyTo string
		want    *stream
	}{{"", newer}, {"2", newer}, {"", older}, {"9", nil}, {"1", older}, {"", standing}} {
		if s.route(line, step.replyTo) != step.want {
			t.Errorf("line %d went on the wrong stream", i+1)
		}
	}
}
