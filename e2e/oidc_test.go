package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"
)

// provider is an OIDC provider on loopback.
// It signs in one person with no questions, and vouches for CI jobs as GitHub does.
type provider struct {
	url string
	key *ecdsa.PrivateKey
	// requests holds the query of each authorization request, by the code that it was given.
	requests sync.Map
}

func newProvider(t *testing.T) *provider {
	t.Helper()
	return newProviderAt(t, func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	})
}

// newProviderAt has host serve a provider, and give its URL.
func newProviderAt(t *testing.T, host func(http.Handler) string) *provider {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	p := &provider{key: key}
	discovery := &oidctest.Server{
		Algorithms: []string{oidc.ES256},
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "one", Algorithm: oidc.ES256}},
	}
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", p.authorize)
	mux.HandleFunc("/token", p.redeemCode)
	mux.HandleFunc("/job", p.vouchForJob)
	p.url = host(mux)
	discovery.SetIssuer(p.url)
	return p
}

// authorize sends the browser straight back with a code.
func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	code := rand.Text()
	p.requests.Store(code, r.URL.Query())
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?code="+code+"&state="+r.FormValue("state"), http.StatusFound)
}

// redeemCode gives the person's ID token for a code, if the PKCE verifier fits.
func (p *provider) redeemCode(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.requests.Load(r.FormValue("code"))
	request, _ := stored.(url.Values)
	w.Header().Set("Content-Type", "application/json")
	if request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		return
	}
	token := p.token(map[string]any{
		"aud":    request.Get("client_id"),
		"nonce":  request.Get("nonce"),
		"sub":    "7",
		"email":  "admin@company.test",
		"groups": []string{"staff", "security"},
	})
	fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, token)
}

// vouchForJob gives an ID token for whatever subject is asked for.
func (p *provider) vouchForJob(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"value": %q}`, p.token(map[string]any{"aud": r.FormValue("audience"), "sub": r.FormValue("sub")}))
}

// token signs claims as an ID token, which lasts five minutes unless they say otherwise.
func (p *provider) token(claims map[string]any) string {
	claims["iss"] = p.url
	if claims["exp"] == nil {
		claims["exp"] = time.Now().Add(5 * time.Minute).Unix()
	}
	text, _ := json.Marshal(claims)
	return oidctest.SignIDToken(p.key, "one", oidc.ES256, string(text))
}

// job returns the variables that GitHub gives a job with an identity.
func (p *provider) job(subject string) []string {
	return []string{
		"ACTIONS_ID_TOKEN_REQUEST_URL=" + p.url + "/job?sub=" + url.QueryEscape(subject),
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=unused",
	}
}
