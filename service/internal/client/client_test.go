package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newClient returns a client, with no token, of a service that answers with handler.
func newClient(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	t.Setenv("VET_TOKEN", "")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", "")
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	noProxy := func(*url.URL) (*url.URL, error) { return nil, nil }
	return must(New(server.URL, "", outbound.Settings{Proxy: noProxy}))
}

func TestAnAddressIsAnOriginAndPlainOnlyOnLoopback(t *testing.T) {
	for address, want := range map[string]string{
		"https://vet.test":       "",
		"https://vet.test:8443/": "",
		"http://localhost:8470":  "",
		"http://127.0.0.1:8470":  "",
		"http://[::1]:8470":      "",
		"http://vet.test":        "must be reached by https",
		"http://localhost.test":  "must be reached by https",
		"https://vet.test/api":   "a scheme and a host",
		"https://ada@vet.test":   "a scheme and a host",
		"https://":               "a scheme and a host",
	} {
		_, err := parseAddress(address)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func kindOf(err error) string {
	var refusal *registry.Refusal
	switch {
	case errors.As(err, &refusal):
		return "refusal"
	case errors.Is(err, registry.ErrNotFound):
		return "not found"
	case errors.Is(err, errUnreachable):
		return "unreachable"
	}
	return "other"
}

func TestAReplyBecomesTheKindOfErrorThatItMeans(t *testing.T) {
	const problem = `{"error": "why"}`
	for _, c := range []struct {
		status             int
		body, kind, phrase string
	}{
		{400, problem, "other", "why"},
		{401, problem, "other", "why\n  next: set VET_TOKEN"},
		{403, problem, "refusal", "why"},
		{404, problem, "not found", "why"},
		{409, problem, "refusal", "why"},
		{500, problem, "other", "why"},
		{503, problem, "unreachable", ": why"},
		{502, "<html>", "unreachable", "502 Bad Gateway"},
		{403, "<html>", "other", "check that it is the address of vet serve"},
		{404, "<html>", "other", "check that it is the address of vet serve"},
		{307, "", "other", "answered 307"},
		{200, `{"keys": [`, "unreachable", "cut off"},
	} {
		client := newClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := client.Keys(t.Context())
		if kindOf(err) != c.kind || !strings.Contains(fmt.Sprint(err), c.phrase) {
			t.Errorf("%d %s: got %s: %v", c.status, c.body, kindOf(err), err)
		}
	}
}

func TestAnInterruptionIsNoOutage(t *testing.T) {
	client := newClient(t, func(http.ResponseWriter, *http.Request) {})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Keys(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, errUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestAStreamIsNotSentTwice(t *testing.T) {
	var calls atomic.Int32
	client := newClient(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		http.Error(w, `{"error": "too many requests"}`, http.StatusTooManyRequests)
	})
	err := client.call(t.Context(), http.MethodPost, "/uploads", strings.NewReader("archive"), nil)
	if fmt.Sprint(err) != "too many requests" || calls.Load() != 1 {
		t.Errorf("after %d calls: %v", calls.Load(), err)
	}
}

func TestListReadsEveryPage(t *testing.T) {
	pages := map[string]string{
		"0": `{"entries": [{"name": "a"}, {"name": "b"}], "more": true}`,
		"2": `{"entries": [{"name": "c"}]}`,
	}
	client := newClient(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("offset")]) })
	var names []string
	for _, entry := range must(client.List(t.Context(), registry.Query{})) {
		names = append(names, entry.Name)
	}
	if !slices.Equal(names, []string{"a", "b", "c"}) {
		t.Errorf("got %q", names)
	}
}

func TestTheServiceReadsAFilterBack(t *testing.T) {
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	for _, filter := range []registry.Filter{
		{},
		{Server: "@acme/notes", User: "ada"},
		{Server: "notes", Image: "sha256:0a"},
		{Image: "sha256:0a"},
		{Since: midnight, Until: midnight},
	} {
		sent := filterParameters(filter)
		got, err := operations.ParseFilter(sent.Get("server"), sent.Get("user"), sent.Get("since"), sent.Get("until"))
		if err != nil || got != filter {
			t.Errorf("%+v came back as %+v, %v", filter, got, err)
		}
	}
}

func TestADistrustedKeyChecksNoExport(t *testing.T) {
	keys := []registry.Key{{Public: "stolen", Distrusted: true}, {Public: "current"}}
	if got := trustedKeys(keys); !slices.Equal(got, []string{"current"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheTokenComesFromTheVariableThenTheFileThenTheJob(t *testing.T) {
	var fetches atomic.Int32
	client := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		fmt.Fprintf(w, `{"value": "%s for %s"}`, r.Header.Get("Authorization"), r.FormValue("audience"))
	})
	wantToken := func(want string) {
		t.Helper()
		if got := must(client.tokens.token(t.Context())); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantToken("")

	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", client.base.String()+"/token?version=1")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job")
	jobToken := "Bearer job for " + client.base.String()
	wantToken(jobToken)
	wantToken(jobToken)
	client.tokens.fetchedAt = time.Now().Add(-3 * time.Minute)
	wantToken(jobToken)
	if fetches.Load() != 2 {
		t.Errorf("the job's token was fetched %d times, want once and then once more when it was old", fetches.Load())
	}

	client.tokens.file = filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(client.tokens.file, []byte("from the file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantToken("from the file")

	t.Setenv("VET_TOKEN", " from the variable ")
	wantToken("from the variable")
}

func TestAPullTakesTheTokenOnlyToTheService(t *testing.T) {
	t.Setenv("VET_TOKEN", "mine")
	credentials := keychain{host: "vet.test", tokens: &tokenSource{}}
	for host, want := range map[string]string{"vet.test": "mine", "vet.test:8443": "", "other.test": ""} {
		authenticator := must(credentials.Resolve(must(name.NewRegistry(host))))
		if got := must(authn.Authorization(t.Context(), authenticator)).Password; got != want {
			t.Errorf("%s gets %q, want %q", host, got, want)
		}
	}
}

func TestASubmissionIsUploadedAndAwaitedThroughAnOutage(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "notes")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	var asked atomic.Pointer[wire.Submit]
	var polls atomic.Int32
	client := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v1/uploads":
			_, _ = io.Copy(io.Discard, r.Body)
			fmt.Fprint(w, `{"id": "archive"}`)
		case r.URL.Path == "/api/v1/submissions":
			var body wire.Submit
			_ = json.NewDecoder(r.Body).Decode(&body)
			asked.Store(&body)
			fmt.Fprint(w, `{"id": "task", "page": "/submissions/task"}`)
		case polls.Add(1) == 1:
			w.WriteHeader(http.StatusBadGateway)
		default:
			fmt.Fprint(w, `{"state": "done", "page": "/entries/1", "report": {"name": "notes"}}`)
		}
	})
	request := pipeline.Request{Target: folder, Env: []string{"NOTES_API_KEY=real"}, Lock: pipeline.RequireLock}
	report := must(client.Submit(t.Context(), request, pipeline.Home(t.TempDir()), func(string) {}))
	if report.Name != "notes" || report.Target != folder || report.Page != "/entries/1" {
		t.Errorf("the report is of %s at %s, on %s", report.Name, report.Target, report.Page)
	}
	body := asked.Load()
	if body.Target != "notes" || body.Upload != "archive" || !body.Locked {
		t.Errorf("the service was asked for %+v", body)
	}
	if len(body.Env) != 1 || body.Env[0] == request.Env[0] {
		t.Errorf("the service was told the variables %q", body.Env)
	}
}
