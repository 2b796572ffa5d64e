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

// provider is an OIDC provider on loopback. It signs in one person with no questions, and vouches for CI jobs as GitHub does.
type provider struct {
	url string
	key *ecdsa.PrivateKey
}

func newProvider(t *testing.T) *provider {
	t.Helper()
	p, mux := &provider{}, http.NewServeMux()
	p.key, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	discovery := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "one", Algorithm: oidc.ES256}}}
	var asked sync.Map
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		code := rand.Text()
		asked.Store(code, r.URL.Query())
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code="+code+"&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		stored, _ := asked.Load(r.FormValue("code"))
		request, _ := stored.(url.Values)
		if w.Header().Set("Content-Type", "application/json"); request.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			token := p.token(map[string]any{"aud": request.Get("client_id"), "nonce": request.Get("nonce"), "sub": "7", "email": "admin@company.test", "groups": []string{"staff", "security"}})
			fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, token)
		}
	})
	mux.HandleFunc("/job", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"value": %q}`, p.token(map[string]any{"aud": r.FormValue("audience"), "sub": r.FormValue("sub")}))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL
	discovery.SetIssuer(p.url)
	return p
}

func (p *provider) token(claims map[string]any) string {
	if claims["iss"] = p.url; claims["exp"] == nil {
		claims["exp"] = time.Now().Add(5 * time.Minute).Unix()
	}
	text, _ := json.Marshal(claims)
	return oidctest.SignIDToken(p.key, "one", oidc.ES256, string(text))
}

// job returns the variables that GitHub gives a job with an identity.
func (p *provider) job(subject string) []string {
	return []string{"ACTIONS_ID_TOKEN_REQUEST_URL=" + p.url + "/job?sub=" + url.QueryEscape(subject), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=unused"}
}
