package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
)

// vendor is a server and its issuer in one. Only its latest token works, and only its latest refresh token.
type vendor struct {
	*httptest.Server
	store    Store
	resource string
	issued   atomic.Int32
	isSpent  atomic.Bool // the latest token no longer works
}

func newVendor(t *testing.T) *vendor {
	v := &vendor{store: StoreIn(t.TempDir())}
	v.Server = httptest.NewServer(http.HandlerFunc(v.serve))
	t.Cleanup(v.Close)
	v.resource = v.URL + "/mcp"
	return v
}

func (v *vendor) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read","write"]}`,
			v.resource, v.URL)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%[1]s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"code_challenge_methods_supported":["S256"]}`, v.URL)
	case "/token":
		isGranted := r.FormValue("code") == "good" || r.FormValue("refresh_token") == fmt.Sprint("r", v.issued.Load())
		if !isGranted || r.FormValue("resource") != v.resource {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
			return
		}
		v.isSpent.Store(false)
		fmt.Fprintf(w, `{"access_token":"token-%[1]d","refresh_token":"r%[1]d","token_type":"Bearer"}`, v.issued.Add(1))
	case "/mcp":
		if v.isSpent.Load() || r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", v.issued.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	default:
		http.NotFound(w, r)
	}
}

// signIn has a person with no browser here paste back a wrong address, and then one with some parameters.
func (v *vendor) signIn(t *testing.T, request Request, answer string) (launch.SignIn, error) {
	pasted, paste, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer paste.Close()
	request.URL = v.URL + "/mcp"
	request.ClientID = "vet"
	request.Person = Person{Pasted: pasted, Visit: func(address string) {
		asked, _ := url.Parse(address)
		fmt.Fprintf(paste, "/callback?state=forged&code=bad\n '/callback?state=%s&%s'\r\n",
			asked.Query().Get("state"), answer)
	}}
	return v.store.SignIn(t.Context(), request)
}

func get(session *Session, address string) error {
	response, err := (&http.Client{Transport: session.Transport(http.DefaultTransport)}).Get(address)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestSeveralSessionsRenewARefusedTokenOnce(t *testing.T) {
	v := newVendor(t)
	if _, err := v.signIn(t, Request{}, "code=good"); err != nil {
		t.Fatal(err)
	}
	v.isSpent.Store(true)
	var sessions sync.WaitGroup
	for range 8 {
		sessions.Go(func() {
			session, err := v.store.Open(v.URL + "/mcp/")
			err = errors.Join(err, get(session, v.URL+"/mcp"))
			if err != nil || strings.Contains(session.Mask("token-2"), "2") {
				t.Errorf("the request ended with %v, or its token is not masked", err)
			}
		})
	}
	sessions.Wait()
	info, err := os.Stat(v.store.fileOf(v.resource))
	if err != nil || info.Mode().Perm() != 0o600 || v.issued.Load() != 2 {
		t.Errorf("%d tokens were issued, and the file is %v (%v)", v.issued.Load(), info, err)
	}
}

func TestATokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	v := newVendor(t)
	if _, err := v.signIn(t, Request{}, "code=good"); err != nil {
		t.Fatal(err)
	}
	heard := make(chan string, 1)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
	}))
	defer other.Close()
	v.Config.Handler = http.RedirectHandler(other.URL, http.StatusTemporaryRedirect)
	session, _ := v.store.Open(v.resource)
	if err := get(session, v.resource); err != nil || <-heard != "" {
		t.Errorf("the other host got a token, or there is the error %v", err)
	}
}

func TestWhichSignInsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		request          Request
		resource, answer string
	}{
		"the issuer refused: access_denied":  {answer: "error=access_denied"},
		`the answer is from "https://a.test`: {answer: "code=good&iss=https://a.test"},
		"answered 400 invalid_grant":         {answer: "code=bad"},
		"resource metadata cannot be used":   {resource: "https://other.test/mcp"},
		"and not at https://a.test":          {request: Request{Approved: &launch.SignIn{Issuer: "https://a.test"}}},
	} {
		v := newVendor(t)
		if c.resource != "" {
			v.resource = c.resource
		}
		if _, err := v.signIn(t, c.request, c.answer); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := v.store.Open(v.URL + "/mcp"); !errors.Is(err, ErrSignInNeeded) {
			t.Errorf("%s: something was stored", want)
		}
	}
}

func TestASignInKeepsToItsApproval(t *testing.T) {
	v := newVendor(t)
	approved := launch.SignIn{Issuer: v.URL, Scopes: []string{"read"}}
	if _, err := v.signIn(t, Request{}, "code=good"); err != nil {
		t.Fatal(err)
	}
	const want = "your sign-in has the scope write, which is not approved\n  next: vet login notes"
	if _, err := v.store.OpenApproved(v.resource, approved, "notes"); fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
	got, err := v.signIn(t, Request{Approved: &approved}, "code=good")
	_, openErr := v.store.OpenApproved(v.resource, approved, "notes")
	if err != nil || openErr != nil || fmt.Sprint(got) != fmt.Sprint(approved) {
		t.Errorf("got %v, %v, %v", got, err, openErr)
	}
}

func TestScopesThatTheUserChoseAreAllThatIsApproved(t *testing.T) {
	v := newVendor(t)
	for want, chosen := range map[string][]string{"[read write] []": nil, "[read] [write]": {"read"}} {
		if _, err := v.signIn(t, Request{Scopes: chosen}, "code=good"); err != nil {
			t.Fatal(err)
		}
		session, _ := v.store.Open(v.resource)
		got, err := session.Describe(confine.ForOwnUser(t.Context()))
		if err != nil || fmt.Sprint(got.Scopes, got.Offered) != want {
			t.Errorf("got %+v, %v, want %s", got, err, want)
		}
	}
}

func TestSeveralUsersDoNotShareAPersonsSignIn(t *testing.T) {
	v := newVendor(t)
	approved, err := v.signIn(t, Request{}, "code=good")
	if err != nil {
		t.Fatal(err)
	}
	v.store.IsShared = true
	if _, err := v.store.OpenApproved(v.resource, approved, "notes"); !strings.Contains(fmt.Sprint(err), "several") {
		t.Errorf("got %v", err)
	}
}
