package callers

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/golang-jwt/jwt/v5"
)

func requestWith(token string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, "/all", nil)
	request.Header.Set("Authorization", "bearer "+token)
	return request
}

func TestOnlyAKnownTokenNamesAUser(t *testing.T) {
	tokens := Tokens(func() map[string]string { return map[string]string{"ann's": "ann"} })
	for token, want := range map[string]string{"ann's": "ann", "ann": "", "": ""} {
		response := httptest.NewRecorder()
		caller, isKnown := tokens.Identify(response, requestWith(token))
		if caller.ID != want || isKnown == (response.Code == http.StatusUnauthorized) {
			t.Errorf("%q: got %+v and %d", token, caller, response.Code)
		}
	}
}

func TestOnlyATokenForThisGatewayNamesAPerson(t *testing.T) {
	const gateway = "https://mcp.corp.test"
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	otherKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	public := oidctest.PublicKey{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.RS256}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{public}}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)
	provider := Provider{Issuer: issuer.URL, URL: gateway, UserClaim: "email", GroupsClaim: "groups"}
	server, err := NewOIDC(t.Context(), provider, issuer.Client())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name    string
		key     *rsa.PrivateKey
		changes jwt.MapClaims
		want    string
	}{
		{"a good one", key, nil, "ann@corp.test [a b]"},
		{"for a path", key, jwt.MapClaims{"aud": gateway + "/mcp", "groups": "a"}, "ann@corp.test [a]"},
		{"an address that anyone can type", key, jwt.MapClaims{"email_verified": false}, ""},
		{"for another host", key, jwt.MapClaims{"aud": gateway + ".evil.test"}, ""},
		{"for no one", key, jwt.MapClaims{"aud": ""}, ""},
		{"of another issuer", key, jwt.MapClaims{"iss": "https://evil.test"}, ""},
		{"expired", key, jwt.MapClaims{"exp": 1}, ""},
		{"with no subject", key, jwt.MapClaims{"sub": ""}, ""},
		{"by another key", otherKey, nil, ""},
	} {
		claims := jwt.MapClaims{
			"iss": issuer.URL, "aud": gateway, "sub": "7", "exp": time.Now().Add(time.Hour).Unix(),
			"email": "ann@corp.test", "groups": []string{"b", "a"},
		}
		maps.Copy(claims, c.changes)
		token, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(c.key)
		response := httptest.NewRecorder()
		got := ""
		if caller, isKnown := server.Identify(response, requestWith(token)); isKnown {
			got = fmt.Sprint(caller.Name, " ", caller.Groups)
		}
		saysWhere := strings.Contains(response.Header().Get("WWW-Authenticate"), gateway+MetadataPath+"/all")
		if got != c.want || saysWhere != (c.want == "") {
			t.Errorf("%s: got %q and %v", c.name, got, response.Header())
		}
	}
}
