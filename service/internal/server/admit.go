package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"strings"

	"vet.invalid/vet/service/internal/access"
)

const maxBody = 32 << 20

// admit finds out who is calling, and returns an error unless they may use the route now.
func (s *Service) admit(c *call, r route) error {
	if r.isFree {
		return nil
	}
	// A bad credential is reported only after the rate limit, so it counts against its sender's address.
	identifyErr := s.identify(c, r)
	if !s.limiter.allows(rateLimitKey(c)) {
		c.w.Header().Set("Retry-After", "1")
		return statusError{http.StatusTooManyRequests, "too many requests"}
	}
	c.Body = http.MaxBytesReader(c.w, c.Body, s.bodyLimit(r))
	if identifyErr != nil {
		return identifyErr
	}
	if err := checkRole(c.Caller, r.role); err != nil {
		return err
	}
	if r.isPage && c.Method == http.MethodPost {
		return checkForm(c)
	}
	return nil
}

// identify sets the call's caller. It takes a cookie only for pages, and a token only for the rest,
// so that no other site can make a browser call the API.
func (s *Service) identify(c *call, r route) error {
	if r.isPage {
		return s.identifyByCookie(c)
	}
	return s.identifyByToken(c)
}

func (s *Service) identifyByCookie(c *call) error {
	secret := s.cookieValue(c, sessionCookie)
	if secret == "" {
		return nil
	}
	caller, err := s.tokens.IdentifySession(c.Context(), secret)
	if err != nil {
		return err
	}
	if caller.User != "" {
		c.Caller = caller
		c.session = secret
	}
	return nil
}

// identifyByToken takes an API token, or else the OIDC token of a CI job.
func (s *Service) identifyByToken(c *call) error {
	secret := tokenOf(c.Request)
	if secret == "" {
		return nil
	}
	caller, err := s.tokens.IdentifyToken(c.Context(), secret)
	if err != nil {
		return err
	}
	if caller.User == "" {
		caller, err = s.oidc.IdentifyJob(c.Context(), secret)
		if err != nil {
			return statusError{http.StatusUnauthorized, err.Error()}
		}
	}
	c.Caller = caller
	return nil
}

// tokenOf returns a request's bearer token, or else its password, which is how OCI clients send a token.
func tokenOf(request *http.Request) string {
	if token, isBearer := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); isBearer {
		return token
	}
	_, password, _ := request.BasicAuth()
	return password
}

// rateLimitKey returns the user, or for someone who has not signed in, the address that they call from.
func rateLimitKey(c *call) string {
	if c.User != "" {
		return c.User
	}
	address, _, _ := net.SplitHostPort(c.RemoteAddr)
	return "at " + address
}

func (s *Service) bodyLimit(r route) int64 {
	if r.doc != nil && r.doc.takesArchive {
		return int64(s.MaxUpload)
	}
	return maxBody
}

func checkRole(caller access.Caller, needed access.Role) error {
	if caller.User == "" && needed != access.Anyone {
		return statusError{http.StatusUnauthorized, "this needs a token"}
	}
	if !caller.Role.Includes(needed) {
		reason := fmt.Sprintf("this needs the role %s, and %s has the role %s", needed, caller.User, caller.Role)
		return statusError{http.StatusForbidden, reason}
	}
	return nil
}

var errForeignForm = statusError{http.StatusForbidden,
	"this form did not come from one of the service's pages; go back, reload it and try again"}

// checkForm guards against cross-site request forgery.
// A form must not come from another origin, and within a session it must hold that session's key.
func checkForm(c *call) error {
	if err := http.NewCrossOriginProtection().Check(c.Request); err != nil {
		return errForeignForm
	}
	if c.session == "" {
		return nil
	}
	if subtle.ConstantTimeCompare([]byte(c.PostFormValue("key")), []byte(formKey(c.session))) == 1 {
		return nil
	}
	if c.Header.Get("Sec-Fetch-Site") == "same-origin" { // as after signing in again on another tab
		return errOtherSession
	}
	return errForeignForm
}

// formKey returns the CSRF token of a session, which shows that a form came from one of that session's pages.
func formKey(session string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("form "+session)))
}
