package server

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/service/internal/access"
)

const (
	sessionCookie = "session"
	// signInCookie keeps the state of an OIDC sign-in while the browser is at the provider.
	signInCookie = "sign-in"
	signInLife   = 10 * time.Minute
)

var errNoOIDC = statusError{http.StatusNotFound, "single sign-on is not set up"}

func (s *Service) signInRoutes() []route {
	return []route{
		pageRoute("GET /sign-in", access.Anyone, s.showSignIn),
		pageRoute("POST /sign-in", access.Anyone, s.signInWithToken),
		pageRoute("GET /sign-in/oidc", access.Anyone, s.startOIDC),
		pageRoute("GET /sign-in/callback", access.Anyone, s.finishOIDC),
		pageRoute("POST /sign-out", access.Reader, s.signOut),
	}
}

func (s *Service) showSignIn(c *call) error {
	if c.URL.Query().Has("lapsed") {
		const lapsed = "Your sign-in has lapsed. What you entered is kept for an hour, until you sign in."
		c.flash.Notices = []string{lapsed}
	}
	return s.renderSignIn(c, http.StatusOK, "", c.FormValue("next"))
}

// renderSignIn shows the ways to sign in, each of which leads on to the page next.
func (s *Service) renderSignIn(c *call, status int, problem, next string) error {
	c.problem = problem
	return c.render(status, "sign-in", "Sign in", object{"Next": safeRedirect(next), "OIDC": s.SignIn != nil})
}

func (s *Service) signInWithToken(c *call) error {
	caller, err := s.tokens.IdentifyToken(c.Context(), strings.TrimSpace(c.PostFormValue("token")))
	if err != nil {
		return err
	}
	if caller.User == "" {
		const problem = "That token is unknown, expired or revoked."
		return s.renderSignIn(c, http.StatusBadRequest, problem, c.FormValue("next"))
	}
	return s.openSession(c, caller, c.FormValue("next"))
}

func (s *Service) callbackURL() string {
	return s.URL + "/sign-in/callback"
}

func (s *Service) startOIDC(c *call) error {
	if s.SignIn == nil {
		return errNoOIDC
	}
	provider, secret, err := s.oidc.StartSignIn(s.callbackURL())
	if err != nil {
		s.Log.Error("start a sign-in", "error", safetext.Masked(err.Error()))
		problem := "The company's sign-in provider, " + s.SignIn.URL + ", cannot be reached, " +
			"or is not set up rightly. Try again in a moment, or use an API token."
		return s.renderSignIn(c, http.StatusBadGateway, problem, c.FormValue("next"))
	}
	kept := url.Values{"secret": {secret}, "next": {c.FormValue("next")}}
	s.setCookie(c, signInCookie, kept.Encode(), signInLife)
	c.redirect(provider)
	return nil
}

func (s *Service) finishOIDC(c *call) error {
	if s.SignIn == nil {
		return errNoOIDC
	}
	kept, _ := url.ParseQuery(s.cookieValue(c, signInCookie)) // without a secret in it, the sign-in is refused
	s.deleteCookie(c, signInCookie)
	refusal := strings.TrimSpace(c.FormValue("error") + " " + c.FormValue("error_description"))
	// Without the state, anyone could have the page show their words as the provider's.
	if refusal != "" && access.IsOwnSignIn(kept.Get("secret"), c.FormValue("state")) {
		problem := "The provider did not sign you in: " + safetext.Clip(refusal, 300)
		return s.renderSignIn(c, http.StatusBadRequest, problem, kept.Get("next"))
	}
	caller, err := s.oidc.FinishSignIn(
		c.Context(), s.callbackURL(), kept.Get("secret"), c.FormValue("state"), c.FormValue("code"))
	if err != nil {
		problem := "You were not signed in: " + safetext.Clip(err.Error(), 500)
		return s.renderSignIn(c, http.StatusBadRequest, problem, kept.Get("next"))
	}
	return s.openSession(c, caller, kept.Get("next"))
}

// openSession signs the browser in as caller, and sends it on to the page next.
func (s *Service) openSession(c *call, caller access.Caller, next string) error {
	secret, err := s.tokens.OpenSession(c.Context(), caller)
	if err != nil {
		return err
	}
	s.setCookie(c, sessionCookie, secret, access.SessionLife)
	c.redirect(safeRedirect(next))
	return nil
}

func (s *Service) signOut(c *call) error {
	if err := s.as(c.User).RevokeToken(c.Context(), c.TokenID); err != nil {
		return err
	}
	s.deleteCookie(c, sessionCookie)
	c.redirect("/sign-in")
	return nil
}

// safeRedirect returns next if that is a path on this site, and otherwise the front page.
// It keeps a link from leading someone to another site after they sign in.
func safeRedirect(next string) string {
	_, err := url.Parse(next)
	isPath := err == nil && strings.HasPrefix(next, "/")
	// A browser takes both //host and /\host for another site.
	mayNameHost := strings.HasPrefix(next, "//") || strings.Contains(next, `\`)
	if !isPath || mayNameHost {
		return "/"
	}
	return next
}

// cookieName returns a cookie's full name. Over HTTPS, its prefix keeps a neighbouring host from setting it.
func (s *Service) cookieName(purpose string) string {
	name := "vet-" + purpose
	if s.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

// cookieValue returns the empty string for a cookie that was not sent.
func (s *Service) cookieValue(c *call, purpose string) string {
	cookie, err := c.Cookie(s.cookieName(purpose))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *Service) setCookie(c *call, purpose, value string, life time.Duration) {
	http.SetCookie(c.w, &http.Cookie{
		Name:     s.cookieName(purpose),
		Value:    value,
		Path:     "/",
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		Secure:   s.isHTTPS(),
		SameSite: http.SameSiteLaxMode,
	})
}

func (s *Service) deleteCookie(c *call, purpose string) {
	s.setCookie(c, purpose, "", -time.Second)
}
