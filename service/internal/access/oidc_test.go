package access

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"testing"
	"time"
)

type object = map[string]any

var encode = base64.RawURLEncoding.EncodeToString

// fakeProvider is an OIDC provider that takes each authorization code for the ID token that it is to give.
type fakeProvider struct {
	url string
	key *ecdsa.PrivateKey
}

func newProvider(t *testing.T) fakeProvider {
	t.Helper()
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	point := must(key.PublicKey.Bytes())
	publicKey := object{"kty": "EC", "crv": "P-256", "x": encode(point[1:33]), "y": encode(point[33:])}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		// One reply serves as the discovery document, the key set and the answer to a code.
		_ = json.NewEncoder(w).Encode(object{
			"issuer":                                self,
			"authorization_endpoint":                self + "/authorize",
			"token_endpoint":                        self + "/token",
			"jwks_uri":                              self + "/keys",
			"id_token_signing_alg_values_supported": []string{"ES256"},
			"keys":                                  []object{publicKey},
			"access_token":                          "unused",
			"id_token":                              r.PostFormValue("code"),
		})
	}))
	t.Cleanup(server.Close)
	return fakeProvider{url: server.URL, key: key}
}

// issuer returns settings under which the subjects that start with "acme/" are submitters.
func (p fakeProvider) issuer() Issuer {
	grant := Grant{Role: Submitter, Claims: map[string]string{"sub": "acme/*"}}
	return Issuer{URL: p.url, Audience: "vet", Grants: []Grant{grant}}
}

// token returns a signed ID token that is valid unless changes to its claims make it otherwise.
func (p fakeProvider) token(changes object) string {
	claims := object{"iss": p.url, "aud": "vet", "sub": "acme/notes", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	signed := encode([]byte(`{"alg":"ES256"}`)) + "." + encode(must(json.Marshal(claims)))
	hash := sha256.Sum256([]byte(signed))
	r, s, err := ecdsa.Sign(rand.Reader, p.key, hash[:])
	if err != nil {
		panic(err)
	}
	return signed + "." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...))
}

func TestAJobIsKnownOnlyByAValidToken(t *testing.T) {
	first := newProvider(t)
	second := newProvider(t)
	o := &OIDC{Jobs: []Issuer{first.issuer(), second.issuer()}}
	for _, provider := range []fakeProvider{first, second} {
		caller, err := o.IdentifyJob(t.Context(), provider.token(nil))
		if err != nil || !reflect.DeepEqual(caller, Caller{User: "acme/notes", Role: Submitter}) {
			t.Errorf("a valid token gives %+v, %v", caller, err)
		}
	}
	for name, c := range map[string]struct{ token, want string }{
		"no JWT":           {"plain", "unknown, expired or revoked"},
		"another audience": {second.token(object{"aud": "other"}), "audience"},
		"expired":          {second.token(object{"exp": 1}), "expired"},
		"another customer": {second.token(object{"sub": "other/notes"}), "has no role here"},
		"another key":      {fakeProvider{url: second.url, key: first.key}.token(nil), "signature"},
	} {
		caller, err := o.IdentifyJob(t.Context(), c.token)
		wantError(t, name, err, c.want)
		if !reflect.DeepEqual(caller, Caller{}) {
			t.Errorf("%s: it names %+v", name, caller)
		}
	}
}

func TestASignInEndsOnlyInTheBrowserThatStartedIt(t *testing.T) {
	const callback = "https://vet.test/sign-in/callback"
	provider := newProvider(t)
	o := &OIDC{People: new(provider.issuer())}
	address, secret, err := o.StartSignIn(callback)
	if err != nil {
		t.Fatal(err)
	}
	sent := must(url.Parse(address)).Query()
	challenge := sha256.Sum256([]byte(secret))
	if sent.Get("code_challenge") != encode(challenge[:]) || sent.Get("redirect_uri") != callback {
		t.Errorf("the browser is sent to %s", address)
	}
	state := sent.Get("state")
	code := provider.token(object{"email": "ada@corp.test", "nonce": sent.Get("nonce")})
	caller, err := o.FinishSignIn(t.Context(), callback, secret, state, code)
	if err != nil || !reflect.DeepEqual(caller, Caller{User: "ada@corp.test", Role: Submitter}) {
		t.Errorf("the sign-in gives %+v, %v", caller, err)
	}

	otherCode := provider.token(object{"email": "ada@corp.test", "nonce": "other"})
	for name, c := range map[string]struct{ secret, state, code, want string }{
		"another browser": {"other", state, code, "not started in this browser"},
		"no cookie":       {"", stateOf(""), code, "not started in this browser"},
		"another nonce":   {secret, state, otherCode, "for another sign-in"},
	} {
		_, err := o.FinishSignIn(t.Context(), callback, c.secret, c.state, c.code)
		wantError(t, name, err, c.want)
	}
}
