package oauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
)

// Session is a stored sign-in in use. It reads the file for each request, and so follows a new sign-in or a sign-out.
type Session struct {
	store    Store
	url      string
	name     string         // what the user gives vet login
	approved *launch.SignIn // nil under vetting

	lock sync.Mutex
	sent []string // the latest tokens that the server has seen
}

// Open returns the user's sign-in to a server. The error wraps ErrSignInNeeded if there is none.
func (s Store) Open(server string) (*Session, error) {
	session := &Session{store: s, url: server, name: server}
	_, err := session.load()
	return session, err
}

// OpenUsable is Open, but also renews a token that has expired, and so finds a sign-in that has ended.
func (s Store) OpenUsable(ctx context.Context, server string) (*Session, error) {
	session := &Session{store: s, url: server, name: server}
	_, err := session.token(ctx, "")
	return session, err
}

// OpenApproved is Open for a sign-in that must keep to an approval.
func (s Store) OpenApproved(server string, approved launch.SignIn, name string) (*Session, error) {
	session := &Session{store: s, url: server, name: name, approved: &approved}
	_, err := session.load()
	return session, err
}

func (s *Session) needsSignIn(format string, values ...any) error {
	return signInNeeded{reason: fmt.Sprintf(format, values...), server: s.name, gateway: s.store.Gateway}
}

func (s *Session) load() (login, error) {
	stored, err := s.store.load(s.url)
	if errors.Is(err, fs.ErrNotExist) {
		return login{}, s.needsSignIn("you are not signed in to %s", s.name)
	}
	if err != nil || s.approved == nil {
		return stored, err
	}
	if s.store.IsShared && !stored.IsUnattended {
		return login{}, beyondApproval("several users would act as the person who signed in to " + s.name +
			"\n  next: " + safetext.ShellWords("vet", "login", s.name, "--client-credentials", "--client-id", "ID"))
	}
	if !isSameIssuer(stored.Issuer, s.approved.Issuer) {
		return login{}, s.needsSignIn("you signed in at %s, but %s is approved for %s", stored.Issuer, s.name,
			s.approved.Issuer)
	}
	if beyond := notApproved(stored.Scopes, *s.approved); len(beyond) > 0 {
		return login{}, s.needsSignIn("your sign-in has the scope %s, which is not approved", strings.Join(beyond, " "))
	}
	return stored, nil
}

// Describe returns the issuer that the server names now, and each scope that it names or that the sign-in has.
// If the user chose their scopes, the others are only offered.
func (s *Session) Describe(ctx context.Context) (launch.SignIn, error) {
	stored, err := s.load()
	if err != nil {
		return launch.SignIn{}, err
	}
	found, err := discoverProtection(ctx, s.store.clientFor(stored.typedHosts()), s.url)
	if err != nil {
		return launch.SignIn{}, fmt.Errorf("ask %s how to sign in: %w", launch.WithoutCredentials(s.url), err)
	}
	named := union(found.needed, found.supported)
	scopes := stored.Scopes
	if !stored.HasOwnScopes {
		scopes = union(named, scopes)
	}
	described := launch.SignIn{Issuer: found.issuer(stored.Issuer), Scopes: notApproved(scopes, launch.SignIn{})}
	described.Offered = notApproved(named, described)
	return described, nil
}

// token returns one that has not expired, and is not the one that the server has refused.
func (s *Session) token(ctx context.Context, refused string) (string, error) {
	isUsable := func(stored login) bool { return stored.Token.Valid() && stored.Token.AccessToken != refused }
	stored, err := s.load()
	if err == nil && !isUsable(stored) {
		stored, err = s.change(func(stored *login) error {
			if isUsable(*stored) {
				return nil // another vet has renewed it meanwhile
			}
			// An issuer may have spent the refresh token by the time that the request is given up.
			ctx := confine.ForOwnUser(context.WithoutCancel(ctx))
			return stored.renew(ctx, s.store.clientFor(stored.typedHosts()))
		})
	}
	if errors.Is(err, errNotRenewed) {
		return "", s.needsSignIn("your sign-in to %s has ended: %v", s.name, err)
	}
	if err != nil {
		return "", err
	}
	s.remember(stored.Token.AccessToken)
	return stored.Token.AccessToken, nil
}

// change edits the stored sign-in while no other vet can.
func (s *Session) change(edit func(*login) error) (login, error) {
	unlock, err := s.store.lock()
	if err != nil {
		return login{}, err
	}
	defer unlock()
	stored, err := s.load()
	if err != nil {
		return login{}, err
	}
	if err := edit(&stored); err != nil {
		return login{}, err
	}
	return stored, s.store.save(stored)
}

var errNotRenewed = errors.New("the issuer gives no new token")

// renew gets a new token, by the refresh token or by the client's own credentials.
func (l *login) renew(ctx context.Context, web *http.Client) error {
	// oauth2's own refresh cannot name the resource, and this can make either request.
	config := clientcredentials.Config{
		ClientID:       l.Client.ID,
		ClientSecret:   l.Client.Secret,
		AuthStyle:      l.Client.AuthStyle,
		TokenURL:       l.TokenURL,
		EndpointParams: url.Values{"resource": {l.Resource}},
	}
	switch {
	case l.IsUnattended:
		config.Scopes = l.Scopes
	case l.Token.RefreshToken == "":
		return errNotRenewed
	default:
		config.EndpointParams.Set("grant_type", "refresh_token")
		config.EndpointParams.Set("refresh_token", l.Token.RefreshToken)
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
	var refusal *oauth2.RetrieveError
	if errors.As(err, &refusal) && refusal.Response.StatusCode < http.StatusInternalServerError {
		return fmt.Errorf("%w: %w", errNotRenewed, issuersError(err))
	}
	if err != nil {
		return issuersError(err)
	}
	l.Token = token // it has the old refresh token, if the issuer gave no new one
	return nil
}

// issuersError leaves out the body of an issuer's refusal, which may repeat what it was sent.
func issuersError(err error) error {
	var refusal *oauth2.RetrieveError
	if !errors.As(err, &refusal) {
		return err
	}
	return fmt.Errorf("the issuer answered %d %s", refusal.Response.StatusCode, safetext.Clip(refusal.ErrorCode, 40))
}

func (s *Session) remember(token string) {
	const maxRemembered = 8
	s.lock.Lock()
	defer s.lock.Unlock()
	if !slices.Contains(s.sent, token) {
		s.sent = append(s.sent[max(0, len(s.sent)-maxRemembered):], token)
	}
}

// Mask removes from a text the tokens that the server has seen.
func (s *Session) Mask(text string) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, token := range s.sent {
		text = strings.ReplaceAll(text, token, "[vet removed a credential]")
	}
	return text
}
