package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
)

// offlineScope asks for a refresh token, and gives no access of its own.
const offlineScope = "offline_access"

// Request asks to sign in to a server.
type Request struct {
	URL string
	// Approved, if set, is the issuer and the scopes that the sign-in must keep to.
	Approved *launch.SignIn
	Issuer   string   // as the user typed it, if they did
	Scopes   []string // in place of those that the server asks for

	// ClientID is of a client that the issuer knows already, or is the URL of its metadata document.
	// With none, vet registers itself.
	ClientID, ClientSecret string
	// IsUnattended signs in as that client, with no person.
	IsUnattended bool
	Person       Person
}

// SignIn gets a token and stores it. It returns at which issuer, and for which scopes.
func (s Store) SignIn(ctx context.Context, request Request) (launch.SignIn, error) {
	ctx = confine.ForOwnUser(ctx)
	earlier, _ := s.load(request.URL) // with none, or a damaged one, it starts from nothing
	stored := login{URL: request.URL, IsUnattended: request.IsUnattended}
	stored.Trusted = cmp.Or(request.Issuer, earlier.Trusted)
	stored.HasOwnScopes = len(request.Scopes) > 0
	web := s.clientFor(stored.typedHosts())
	found, err := discoverProtection(ctx, web, request.URL)
	if err != nil {
		return launch.SignIn{}, err
	}
	stored.Resource = found.resource
	if stored.Issuer, err = request.chooseIssuer(found); err != nil {
		return launch.SignIn{}, err
	}
	if !isSameIssuer(earlier.Issuer, stored.Issuer) {
		earlier = login{}
	}
	if stored.Scopes, err = request.chooseScopes(found, earlier); err != nil {
		return launch.SignIn{}, err
	}
	metadata, err := discoverIssuer(ctx, web, stored.Issuer, found.isAssumed)
	if err != nil {
		return launch.SignIn{}, err
	}
	stored.TokenURL = metadata.TokenEndpoint
	stored.RevocationURL = metadata.RevocationEndpoint
	stored.Client = knownClient(request, metadata)
	if request.IsUnattended {
		err = stored.renew(ctx, web)
	} else {
		err = stored.askPerson(ctx, web, metadata, request.Person)
	}
	if err != nil {
		return launch.SignIn{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return launch.SignIn{}, err
	}
	defer unlock()
	return launch.SignIn{Issuer: stored.Issuer, Scopes: stored.Scopes}, s.save(stored)
}

func (l *login) typedHosts() typedHosts { return hostsOf(l.URL, l.Trusted) }

func (r Request) chooseIssuer(found protection) (string, error) {
	wanted := r.Issuer
	if r.Approved != nil {
		wanted = r.Approved.Issuer
	}
	issuer := found.issuer(wanted)
	if wanted != "" && !isSameIssuer(issuer, wanted) {
		return "", fmt.Errorf("it has its users sign in at %s, and not at %s\n"+
			"  next: an admin can submit it again, and approve that", issuer, wanted)
	}
	return issuer, nil
}

// chooseScopes returns those that the server asks for, with those that it was given or has demanded before.
func (r Request) chooseScopes(found protection, earlier login) ([]string, error) {
	asked := found.needed
	if len(asked) == 0 {
		asked = found.supported
	}
	scopes := union(asked, earlier.Scopes, earlier.Wanted)
	if len(r.Scopes) > 0 {
		scopes = union(r.Scopes)
	}
	if r.Approved == nil {
		return scopes, nil
	}
	if beyond := notApproved(union(r.Scopes), *r.Approved); len(beyond) > 0 {
		return nil, fmt.Errorf("the scope %s is not approved", strings.Join(beyond, " "))
	}
	beyond := notApproved(scopes, *r.Approved)
	return slices.DeleteFunc(scopes, func(scope string) bool { return slices.Contains(beyond, scope) }), nil
}

func notApproved(scopes []string, approved launch.SignIn) []string {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool {
		return scope == offlineScope || slices.Contains(approved.Scopes, scope)
	})
}

// knownClient returns the zero client if vet must register itself.
func knownClient(request Request, metadata *oauthex.AuthServerMeta) client {
	isDocument := strings.HasPrefix(request.ClientID, "https://") && request.ClientSecret == ""
	if isDocument && !metadata.ClientIDMetadataDocumentSupported && metadata.RegistrationEndpoint != "" {
		return client{}
	}
	known := client{ID: request.ClientID, Secret: request.ClientSecret, AuthStyle: oauth2.AuthStyleInParams}
	methods := metadata.TokenEndpointAuthMethodsSupported
	if known.Secret != "" && (len(methods) == 0 || slices.Contains(methods, "client_secret_basic")) {
		known.AuthStyle = oauth2.AuthStyleInHeader
	}
	return known
}

// register makes vet a client of an issuer (RFC 7591).
func register(
	ctx context.Context, web *http.Client, metadata *oauthex.AuthServerMeta, redirect string,
) (client, error) {
	if metadata.RegistrationEndpoint == "" {
		return client{}, errors.New("its issuer registers no client by itself\n" +
			"  next: register one whose redirect URL is http://127.0.0.1:PORT" + callbackPath +
			", and add --client-id ID --port PORT")
	}
	method := "none"
	if methods := metadata.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, method) {
		method = "client_secret_basic"
		if !slices.Contains(methods, method) {
			method = "client_secret_post"
		}
	}
	registered, err := oauthex.RegisterClient(ctx, metadata.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName:              "vet",
		ApplicationType:         "native",
		RedirectURIs:            []string{redirect},
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		TokenEndpointAuthMethod: method,
	}, web)
	if err != nil {
		return client{}, fmt.Errorf("register with its issuer: %w", err)
	}
	made := client{ID: registered.ClientID, Secret: registered.ClientSecret, AuthStyle: oauth2.AuthStyleInParams}
	if cmp.Or(registered.TokenEndpointAuthMethod, method) == "client_secret_basic" {
		made.AuthStyle = oauth2.AuthStyleInHeader
	}
	return made, nil
}

// SignOut forgets a sign-in, and reports whether there was one. It first asks the issuer to revoke its token.
func (s Store) SignOut(ctx context.Context, server string) (wasSignedIn bool, err error) {
	stored, err := s.load(server)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && stored.RevocationURL != "" {
		stored.revoke(confine.ForOwnUser(ctx), s.clientFor(stored.typedHosts()))
	}
	unlock, err := s.lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, os.Remove(s.fileOf(server))
}

// revoke is a courtesy (RFC 7009). If it fails, the token still ends when it expires.
func (l *login) revoke(ctx context.Context, web *http.Client) {
	form := url.Values{"token": {cmp.Or(l.Token.RefreshToken, l.Token.AccessToken)}, "client_id": {l.Client.ID}}
	if l.Client.Secret != "" && l.Client.AuthStyle == oauth2.AuthStyleInParams {
		form.Set("client_secret", l.Client.Secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if l.Client.AuthStyle == oauth2.AuthStyleInHeader {
		request.SetBasicAuth(url.QueryEscape(l.Client.ID), url.QueryEscape(l.Client.Secret))
	}
	if response, err := web.Do(request); err == nil {
		_ = response.Body.Close()
	}
}
