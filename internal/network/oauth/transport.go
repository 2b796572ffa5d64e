package oauth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// Transport returns one that puts the user's token into each request to the server, and into no other.
func (s *Session) Transport(next http.RoundTripper) http.RoundTripper {
	return bearer{session: s, next: next}
}

type bearer struct {
	session *Session
	next    http.RoundTripper
}

func originOf(address string) string {
	parsed, err := url.Parse(canonical(address))
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if originOf(request.URL.String()) != originOf(b.session.url) {
		return b.next.RoundTrip(request)
	}
	response, token, err := b.send(request, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		response, _, err = b.send(request, token)
	}
	if err != nil {
		return nil, err
	}
	if err := b.checkAccepted(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

// send sends a copy of a request, with a token other than one that was refused.
func (b bearer) send(request *http.Request, refused string) (response *http.Response, token string, err error) {
	if token, err = b.session.token(request.Context(), refused); err != nil {
		return nil, "", err
	}
	authorised := request.Clone(request.Context())
	authorised.Header.Set("Authorization", "Bearer "+token)
	if request.GetBody != nil {
		if authorised.Body, err = request.GetBody(); err != nil {
			return nil, "", err
		}
	}
	response, err = b.next.RoundTrip(authorised)
	return response, token, err
}

// checkAccepted says what the user must do if the server wants another token. It notes a scope for their next sign-in.
func (b bearer) checkAccepted(response *http.Response) error {
	s := b.session
	if response.StatusCode == http.StatusUnauthorized {
		return s.needsSignIn("%s does not take your sign-in", s.name)
	}
	if couldNotCheck(response) {
		return s.needsSignIn("%s could not check your sign-in, and may have forgotten it", s.name)
	}
	challenge := bearerChallenge(response)
	if response.StatusCode != http.StatusForbidden || challenge["error"] != "insufficient_scope" {
		return nil
	}
	const maxScopeText = 500
	scopes := strings.Fields(safetext.Clip(s.Mask(challenge["scope"]), maxScopeText))
	if _, err := s.change(func(stored *login) error {
		stored.Wanted = scopes
		return nil
	}); err != nil {
		return err
	}
	reason := "this call needs the scope " + strings.Join(scopes, " ")
	if s.approved != nil && len(notApproved(scopes, *s.approved)) > 0 {
		return beyondApproval(fmt.Sprintf("%s, which is not approved\n"+
			"  next: an admin can sign in with it, by vet login URL --scope, and submit %s again", reason, s.name))
	}
	return s.needsSignIn("%s, which your sign-in lacks", reason)
}

// couldNotCheck reports whether a response is OAuth's own error for a failure, which some servers give for any token
// that they do not know. It leaves the body to be read again.
func couldNotCheck(response *http.Response) bool {
	if response.StatusCode != http.StatusInternalServerError {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // the next reader meets any error too
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	var failure struct{ Error string }
	return json.Unmarshal(start, &failure) == nil && failure.Error == "server_error"
}

// beyondApproval is an error that another sign-in like the user's would not mend.
type beyondApproval string

func (e beyondApproval) Error() string { return string(e) }

// IsAdvice tells a transport that this is no fault of the connection.
func (beyondApproval) IsAdvice() {}
