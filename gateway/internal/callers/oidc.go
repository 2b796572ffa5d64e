package callers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/network/site"
)

// MetadataPath is where, before the path of a resource, its metadata is (RFC 9728).
const MetadataPath = "/.well-known/oauth-protected-resource"

// Provider says whose tokens a listener takes.
type Provider struct {
	Issuer string
	// URL is where clients reach the listener. A token must be for that, or for a path under it, or for Audience.
	URL      string
	Audience string
	Scopes   []string // that clients are told to ask for
	// UserClaim names a person, and GroupsClaim lists their groups.
	UserClaim, GroupsClaim string
}

// OIDC is an OAuth resource server.
type OIDC struct {
	provider Provider
	verifier *oidc.IDTokenVerifier
}

// NewOIDC reads the provider's metadata. Its keys are fetched with client, then and whenever a token names another.
func NewOIDC(ctx context.Context, provider Provider, client *http.Client) (*OIDC, error) {
	provider.URL = strings.TrimSuffix(provider.URL, "/")
	for _, address := range []string{provider.Issuer, provider.URL} {
		parsed, err := url.Parse(address)
		if err != nil || !site.IsSafeForTokens(parsed) {
			return nil, fmt.Errorf("%q must start with https://, unless it is on this machine", address)
		}
	}
	if own, _ := url.Parse(provider.URL); own.Path != "" {
		return nil, fmt.Errorf("%q must have no path, since clients look for its metadata at the top", provider.URL)
	}
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, client), provider.Issuer)
	if err != nil {
		return nil, fmt.Errorf("reach the OIDC provider: %w", err)
	}
	// The library takes one audience, and a listener has several.
	verifier := discovered.Verifier(&oidc.Config{SkipClientIDCheck: true})
	return &OIDC{provider: provider, verifier: verifier}, nil
}

// ServeHTTP answers a request under MetadataPath.
func (o *OIDC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource:               o.provider.URL + strings.TrimPrefix(r.URL.EscapedPath(), MetadataPath),
		AuthorizationServers:   []string{o.provider.Issuer},
		ScopesSupported:        o.provider.Scopes,
		BearerMethodsSupported: []string{"header"},
		ResourceName:           "vet",
	}).ServeHTTP(w, r)
}

// Identify answers a request that has no good token with where to get one.
func (o *OIDC) Identify(w http.ResponseWriter, r *http.Request) (caller transport.Caller, isKnown bool) {
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", o.provider.URL+MetadataPath+r.URL.EscapedPath())
	if len(o.provider.Scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(o.provider.Scopes, " "))
	}
	refusal := errors.New("sign in first")
	if token := bearerOf(r); token != "" {
		caller, refusal = o.verify(r.Context(), token)
		challenge += `, error="invalid_token"`
	}
	if refusal != nil {
		w.Header().Set("WWW-Authenticate", challenge)
		http.Error(w, refusal.Error(), http.StatusUnauthorized)
	}
	return caller, refusal == nil
}

func (o *OIDC) verify(ctx context.Context, raw string) (transport.Caller, error) {
	if strings.Count(raw, ".") != 2 {
		return transport.Caller{}, errors.New("the token is not a JWT; have the provider issue those for this API")
	}
	token, err := o.verifier.Verify(ctx, raw)
	if err != nil {
		return transport.Caller{}, err
	}
	if !slices.ContainsFunc(token.Audience, o.isOwnAudience) {
		return transport.Caller{}, fmt.Errorf("the token is for %q, and not for %s", token.Audience, o.provider.URL)
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return transport.Caller{}, err
	}
	return o.provider.callerWith(token.Subject, claims)
}

func (o *OIDC) isOwnAudience(audience string) bool {
	return audience != "" && audience == o.provider.Audience || strings.HasPrefix(audience+"/", o.provider.URL+"/")
}

// callerWith keys a person by their subject, since a name can pass to someone else.
func (p Provider) callerWith(subject string, claims map[string]any) (transport.Caller, error) {
	if subject == "" {
		return transport.Caller{}, errors.New("the token has no subject")
	}
	// Some providers let people type in any address.
	if verified := claims["email_verified"]; verified != nil && fmt.Sprint(verified) != "true" {
		delete(claims, "email")
	}
	name, _ := claims[p.UserClaim].(string)
	if name == "" { // a rule that denies people by name would not know them
		return transport.Caller{}, fmt.Errorf("the token has no verified claim %q; see --user-claim", p.UserClaim)
	}
	caller := transport.Caller{ID: p.Issuer + " " + subject, Name: name}
	groups, isList := claims[p.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[p.GroupsClaim]}
	}
	for _, group := range groups {
		if text, isText := group.(string); isText {
			caller.Groups = append(caller.Groups, text)
		}
	}
	slices.Sort(caller.Groups)
	return caller, nil
}
