package hosted

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// useSignIn has the visitor send the user's token, if they have signed in to this URL and have given no header for
// that. It returns what an approval is then to allow: the issuer that the server names now, and its scopes.
func (v *visitor) useSignIn(ctx context.Context) (*launch.SignIn, error) {
	if v.header.Get("Authorization") != "" {
		return nil, nil
	}
	session, err := v.Logins.Open(v.URL)
	if errors.Is(err, oauth.ErrSignInNeeded) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	signIn, err := session.Describe(ctx)
	if err != nil {
		return nil, err
	}
	v.client.Transport = session.Transport(v.client.Transport)
	maskHeaders := v.mask
	v.mask = func(text string) string { return session.Mask(maskHeaders(text)) }
	return &signIn, nil
}

// refusalWatch notes whether a server has wanted a login for any request. Some let anyone greet them, and no more.
type refusalWatch struct {
	next       http.RoundTripper
	hasRefused atomic.Bool
}

func (w *refusalWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if errors.Is(err, oauth.ErrSignInNeeded) || err == nil && response.StatusCode == http.StatusUnauthorized {
		w.hasRefused.Store(true)
	}
	return response, err
}

func asksForLogin(err error) bool {
	var refusal *mcpwire.Error
	if !errors.As(err, &refusal) {
		return errors.Is(err, oauth.ErrSignInNeeded)
	}
	return refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden
}

// loginGap says how to sign in to a server that has refused its greeting. wanting are the headers that it lacked.
func (v visitor) loginGap(ctx context.Context, refusal error, wanting []string) reports.Gap {
	next := "give one that may only list, as in --header 'Authorization: Bearer ${TOKEN}'"
	if len(wanting) > 0 {
		var flags []string
		for _, line := range wanting {
			flags = append(flags, "--header", line)
		}
		next = "submit it again with " + safetext.ShellWords(flags...) + ", and with a value that may only list"
	}
	if errors.Is(refusal, oauth.ErrSignInNeeded) || v.Logins.IsOffered(ctx, v.URL) {
		next = v.loginCommand()
	}
	return reports.Gap{Kind: reports.GapLogin, Message: "it lists nothing without a login\n  next: " + next}
}

func (v visitor) loginCommand() string {
	return safetext.ShellWords("vet", "login", launch.WithoutCredentials(v.URL)) + ", and submit it again"
}
