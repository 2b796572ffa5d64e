package proxy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

// mirror is a registry on loopback that serves fixed pages, by their escaped paths.
type mirror struct {
	*httptest.Server
	lock   sync.Mutex
	header http.Header // of the last request
}

func newMirror(t *testing.T, pages map[string]string) *mirror {
	t.Helper()
	m := &mirror{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.lock.Lock()
		m.header = r.Header
		m.lock.Unlock()
		page, found := pages[r.RequestURI]
		if !found {
			http.Error(w, "no such page for "+r.Header.Get("Authorization"), http.StatusNotFound)
			return
		}
		if strings.HasPrefix(page, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		fmt.Fprint(w, page)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mirror) lastHeader(name string) string {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.header.Get(name)
}

// serve has a proxy answer a request such as "GET /notes". It returns the body and the decision.
func serve(registry Registry, request string) (string, Decision) {
	method, address, _ := strings.Cut(request, " ")
	proxy := &Proxy{registry: registry}
	recorder := httptest.NewRecorder()
	proxy.ServeHTTP(recorder, httptest.NewRequest(method, address, nil))
	return recorder.Body.String(), proxy.decisions[0]
}

// expectAnswers checks the body with which a proxy answers a GET of each path.
func expectAnswers(t *testing.T, registry Registry, bodies map[string]string) {
	t.Helper()
	for path, want := range bodies {
		got, _ := serve(registry, "GET "+path)
		pintest.Equal(t, path, got, want)
	}
}

const (
	forbidden = "Forbidden\n"
	notFound  = "Not Found\n"
)

// fixedAnswer is a Registry that gives one answer to every request.
type fixedAnswer struct {
	status int
	body   string
	err    error
}

func (a fixedAnswer) Get(context.Context, string, http.Header) (*http.Response, error) {
	if a.err != nil {
		return nil, a.err
	}
	return reply(a.status, "text/plain", a.body), nil
}

func sha256Hex(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestOnlyAPlainGetReachesTheRegistry(t *testing.T) {
	allowed := map[string]bool{
		"GET /notes":                  true,
		"GET /notes..js":              true,
		"PUT /notes":                  false,
		"HEAD /notes":                 false,
		"CONNECT other.test:443":      false,
		"GET http://other.test/notes": false,
		"GET /notes/../admin":         false,
		"GET /notes/%2e%2e":           false,
	}
	for request, want := range allowed {
		_, decision := serve(fixedAnswer{status: http.StatusOK}, request)
		pintest.Equal(t, request, decision.Allowed, want)
	}
}

func TestWhatTheBuildSeesAndWhatIsRecorded(t *testing.T) {
	tests := []struct {
		answer   fixedAnswer
		wantBody string
		want     Decision
	}{
		{fixedAnswer{status: 200, body: "a"}, "a", Decision{Allowed: true, Status: 200, Digest: sha256Hex("a")}},
		{fixedAnswer{status: 401, body: "bad token 123"}, "Unauthorized\n", Decision{Allowed: true, Status: 401}},
		{fixedAnswer{err: ErrDenied}, forbidden, Decision{Status: 403, Problem: ErrDenied.Error()}},
		{fixedAnswer{err: io.EOF}, "Failed Dependency\n", Decision{Allowed: true, Status: 424, Problem: "EOF"}},
	}
	for _, test := range tests {
		body, decision := serve(test.answer, "GET /notes")
		test.want.Request = "GET /notes"
		test.want.Header = http.Header{"Accept": nil, "Accept-Encoding": nil}
		pintest.Equal(t, "body", body, test.wantBody)
		pintest.Equal(t, "decision", decision, test.want)
	}
}

func TestAnswersAlike(t *testing.T) {
	found := fixedAnswer{status: http.StatusOK, body: "a"}
	missing := fixedAnswer{status: http.StatusNotFound, body: "request 1"}
	tests := []struct {
		name        string
		before, now fixedAnswer
		want        bool
	}{
		{"the same bytes", found, found, true},
		{"other bytes", found, fixedAnswer{status: http.StatusOK, body: "b"}, false},
		{"withdrawn since", found, missing, false},
		{"published since", missing, found, false},
		{"another error page", missing, fixedAnswer{status: http.StatusNotFound, body: "request 2"}, true},
		{"out of reach", found, fixedAnswer{err: errors.New("down")}, false},
	}
	for _, test := range tests {
		_, decision := serve(test.before, "GET /notes")
		pintest.Equal(t, test.name, AnswersAlike(t.Context(), test.now, []Decision{decision}), test.want)
	}
}
