package hosted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/reports"
)

// serve starts a server with one tool, which demands a bearer token and fails the test if the tool is called.
func serve(t *testing.T) Server {
	t.Helper()
	results := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "n"}}`,
		"tools/list": `{"tools": [{"name": "read_note", "_meta": {"ui": {"resourceUri": "ui://note"}}}]}`,

		"resources/read": `{"contents": [{"text": "A note."}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Header.Get("Authorization") != "Bearer sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case request.Method == "tools/call":
			t.Error("a tool of a hosted server was called")
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case results[request.Method] == "":
			fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "error": {"code": -32601, "message": "no"}}`, request.ID)
		default:
			fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": %s}`, request.ID, results[request.Method])
		}
	}))
	t.Cleanup(server.Close)
	return Server{URL: server.URL + "/mcp", StartLimit: time.Minute, CallLimit: time.Minute}
}

func TestAListingNamesTheCredentialAndNeverHoldsIt(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "sesame")
	server := serve(t)
	server.Headers = []string{"authorization: Bearer ${NOTES_TOKEN}"}
	listing, err := List(confine.ForOwnUser(t.Context()), server)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(listing.Surface), "read_note") || len(listing.Gaps) != 1 {
		t.Errorf("it lists %s, with the gaps %q", listing.Surface, listing.Gaps)
	}
	if len(listing.Pages) != 1 || !strings.Contains(string(listing.Pages[0].JSON), "A note.") {
		t.Errorf("it has the pages %+v", listing.Pages)
	}
	got := fmt.Sprint(listing.Launch.Headers, listing.Permissions.Credentials, listing.Permissions.Places)
	want := "map[Authorization:Bearer ${NOTES_TOKEN}] map[NOTES_TOKEN:[127.0.0.1]] " +
		"map[NOTES_TOKEN:[header:authorization]]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALoginThatIsMissingIsAGap(t *testing.T) {
	listing, err := List(confine.ForOwnUser(t.Context()), serve(t))
	if err != nil {
		t.Fatal(err)
	}
	if listing.Surface != nil || len(listing.Gaps) != 2 || listing.Gaps[1].Kind != reports.GapLogin {
		t.Errorf("it lists %s, with the gaps %q", listing.Surface, listing.Gaps)
	}
}

func TestARedirectToAnotherHostIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	defer other.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer redirecting.Close()
	_, err := List(confine.ForOwnUser(t.Context()), Server{URL: redirecting.URL, StartLimit: time.Minute})
	if !strings.Contains(fmt.Sprint(err), "it redirects to") {
		t.Errorf("got %v", err)
	}
}

func TestInTheServiceOnlyPrefixedVariablesAreRead(t *testing.T) {
	t.Setenv("VET_KEY_PASSPHRASE", "the service's own")
	t.Setenv("VET_REMOTE_NOTES_TOKEN", "sesame")
	ctx := confine.To(t.Context(), confine.Bounds{})
	if header, err := fillHeaders(ctx, []string{"X-Key: ${VET_KEY_PASSPHRASE}"}); err == nil {
		t.Errorf("it would send %q", header)
	}
	if header, err := fillHeaders(ctx, []string{"X-Key: ${NOTES_TOKEN}"}); header.Get("X-Key") != "sesame" {
		t.Errorf("got %q, %v", header, err)
	}
}

func TestWhichHeadersAreTaken(t *testing.T) {
	for line, want := range map[string]bool{
		"Authorization: Bearer ${TOKEN}": true,
		"X-Team: notes":                  true,
		"Authorization: Bearer abc":      false,
		"X-Team":                         false,
		"X Team: notes":                  false,
	} {
		if err := CheckHeaders([]string{line}); (err == nil) != want {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestASubmissionsOwnHeadersAreNamedAndReadNoVariable(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "sesame")
	server := serve(t)
	server.Described = []string{"Authorization: Bearer ${NOTES_TOKEN}", "X-Team: notes"}
	listing, err := List(confine.ForOwnUser(t.Context()), server)
	const next = "--header 'Authorization: Bearer ${NOTES_TOKEN}'"
	if err != nil || listing.Surface != nil || !strings.Contains(fmt.Sprint(listing.Gaps), next) {
		t.Errorf("it lists %s, with the gaps %q and the error %v", listing.Surface, listing.Gaps, err)
	}
	server.Headers = []string{"authorization: Bearer ${NOTES_TOKEN}"}
	listing, err = List(confine.ForOwnUser(t.Context()), server)
	if err != nil || listing.Surface == nil || len(listing.Launch.Headers) != 2 {
		t.Errorf("it lists %s, with the headers %q and the error %v", listing.Surface, listing.Launch.Headers, err)
	}
}

func TestACredentialThatTheServerRepeatsIsInNoError(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "open sesame")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"jsonrpc": "2.0", "error": {"code": 1, "message": "none for %s"}}`, r.Header.Get("X-Key"))
	}))
	defer server.Close()
	hosted := Server{URL: server.URL, Headers: []string{"X-Key: ${NOTES_TOKEN}"}, StartLimit: time.Minute}
	_, err := List(confine.ForOwnUser(t.Context()), hosted)
	if !strings.Contains(fmt.Sprint(err), "for ${NOTES_TOKEN}") {
		t.Errorf("got %v", err)
	}
}
