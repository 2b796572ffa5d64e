package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"vet.invalid/vet/service/internal/access"
)

func (s *Service) signInRoutes() []route {
	return []route{
		page("GET /sign-in", access.Anyone, func(c *call) error { return s.showSignIn(c, http.StatusOK, "") }),
		page("POST /sign-in", access.Anyone, s.signInWithToken),
		page("GET /sign-in/oidc", access.Anyone, s.startOIDC),
		page("GET /sign-in/callback", access.Anyone, s.finishOIDC),
		page("POST /sign-out", access.Reader, s.signOut),
	}
}

// formKey shows that a form came from a page of this very session.
func formKey(session string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("form "+session)))
}

func checkForm(c *call) error {
	foreign := http.NewCrossOriginProtection().Check(c.Request) != nil
	if foreign || c.session != "" && subtle.ConstantTimeCompare([]byte(c.PostFormValue("key")), []byte(formKey(c.session))) != 1 {
		return failure{http.StatusForbidden, "this form did not come from one of the service's pages; go back, reload it and try again"}
	}
	return nil
}

// cookieName has the prefix that keeps a neighbouring host from setting it.
func (s *Service) cookieName(purpose string) string {
	return map[bool]string{true: "__Host-"}[s.isHTTPS()] + "vet-" + purpose
}

func (s *Service) setCookie(c *call, purpose, value string, life time.Duration) {
	http.SetCookie(c.w, &http.Cookie{
		Name: s.cookieName(purpose), Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: s.isHTTPS(), SameSite: http.SameSiteLaxMode,
	})
}

// ownPage keeps a link from leading someone to another site after they sign in.
func ownPage(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (s *Service) showSignIn(c *call, status int, problem string) error {
	return s.render(c, status, "sign-in", "Sign in", object{"Next": ownPage(c.FormValue("next")), "OIDC": s.SignIn != nil, "Problem": problem})
}

func (s *Service) openSession(c *call, caller access.Caller, next string) error {
	secret, err := s.tokens.OpenSession(c.Context(), caller)
	if err == nil {
		s.setCookie(c, "session", secret, access.SessionLife)
		http.Redirect(c.w, c.Request, ownPage(next), http.StatusSeeOther)
	}
	return err
}

func (s *Service) signInWithToken(c *call) error {
	caller, err := s.tokens.Identify(c.Context(), strings.TrimSpace(c.PostFormValue("token")), false)
	if err != nil {
		return err
	} else if caller.User == "" {
		return s.showSignIn(c, http.StatusBadRequest, "That token is unknown, expired or revoked.")
	}
	return s.openSession(c, caller, c.FormValue("next"))
}

var errNoOIDC = failure{http.StatusNotFound, "single sign-on is not set up"}

func (s *Service) startOIDC(c *call) error {
	if s.SignIn == nil {
		return errNoOIDC
	}
	address, secret, err := s.oidc.StartSignIn(s.URL + "/sign-in/callback")
	if err == nil {
		s.setCookie(c, "sign-in", url.Values{"secret": {secret}, "next": {c.FormValue("next")}}.Encode(), 10*time.Minute)
		http.Redirect(c.w, c.Request, address, http.StatusSeeOther)
	}
	return err
}

func (s *Service) finishOIDC(c *call) error {
	if s.SignIn == nil {
		return errNoOIDC
	}
	var kept url.Values
	if cookie, err := c.Cookie(s.cookieName("sign-in")); err == nil {
		kept, _ = url.ParseQuery(cookie.Value)
	}
	s.setCookie(c, "sign-in", "", -time.Second)
	caller, err := s.oidc.FinishSignIn(c.Context(), s.URL+"/sign-in/callback", kept.Get("secret"), c.FormValue("state"), c.FormValue("code"))
	if err != nil {
		return s.showSignIn(c, http.StatusBadRequest, "You were not signed in: "+err.Error())
	}
	return s.openSession(c, caller, kept.Get("next"))
}

func (s *Service) signOut(c *call) error {
	if err := s.deskOf(c.User).RevokeToken(c.Context(), c.Token); err != nil {
		return err
	}
	s.setCookie(c, "session", "", -time.Second)
	http.Redirect(c.w, c.Request, "/sign-in", http.StatusSeeOther)
	return nil
}
