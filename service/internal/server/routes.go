package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
)

const maxBody = 32 << 20

// route is the only way to add a handler, so that none can lack a role.
type route struct {
	pattern string
	role    access.Role
	serve   func(*call) error
	isPage  bool
	doc     *operation
}

// call is one request, and who made it.
type call struct {
	*http.Request
	access.Caller
	w       http.ResponseWriter
	session string // the secret, if it came from a browser
}

// failure is an error with its own status.
type failure struct {
	status int
	reason string
}

func (f failure) Error() string { return f.reason }

func mistake(format string, values ...any) error {
	return desk.Mistake{Reason: fmt.Errorf(format, values...)}
}

func (s *Service) routes() []route {
	return slices.Concat(s.apiRoutes(), s.catalogueRoutes(), s.pageRoutes(), s.signInRoutes(), []route{
		{pattern: "GET /v2/", role: s.reading(), serve: serveWith(s.Registry.Distribution())},
		{pattern: "GET /healthz", serve: func(c *call) error { return writeJSON(c.w, "ok") }},
		{pattern: "GET /readyz", serve: s.ready},
	})
}

// reading is the role that it takes to see entries and pull images.
func (s *Service) reading() access.Role {
	return map[bool]access.Role{true: access.Anyone, false: access.Reader}[s.OpenTo == OpenToReading]
}

func serveWith(handler http.Handler) func(*call) error {
	return func(c *call) error {
		handler.ServeHTTP(c.w, c.Request)
		return nil
	}
}

func (s *Service) ready(c *call) error {
	if _, err := s.Registry.Checkpoint(c.Context()); err != nil { // which takes the database and the key
		s.Log.Error("not ready", "error", safetext.Shown(err.Error()))
		return failure{http.StatusServiceUnavailable, "the database or the signing key cannot be used"}
	}
	return writeJSON(c.w, "ok")
}

func (s *Service) newHandler() http.Handler {
	mux := http.NewServeMux()
	missing := route{pattern: "/", serve: func(*call) error { return failure{http.StatusNotFound, "there is no such page"} }}
	for _, r := range append(s.routes(), missing) {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
			s.secure(w.Header())
			c := &call{Request: request, w: w}
			err := s.admit(c, r)
			if err == nil {
				err = r.serve(c)
			}
			if err != nil {
				s.fail(c, r, err)
			}
		})
	}
	return mux
}

func (s *Service) secure(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if s.isHTTPS() {
		h.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (s *Service) isHTTPS() bool { return strings.HasPrefix(s.URL, "https:") }

func (s *Service) admit(c *call, r route) error {
	address, _, _ := net.SplitHostPort(c.RemoteAddr)
	unknown := s.identify(c, r.isPage)
	if !s.limiter.allows(map[bool]string{true: "at " + address, false: c.User}[c.User == ""]) {
		c.w.Header().Set("Retry-After", "1")
		return failure{http.StatusTooManyRequests, "too many requests"}
	}
	limit := int64(maxBody)
	if r.doc != nil && r.doc.takesArchive {
		limit = int64(s.MaxUpload)
	}
	c.Body = http.MaxBytesReader(c.w, c.Body, limit)
	switch {
	case unknown != nil:
		return unknown
	case c.User == "" && r.role != access.Anyone:
		return failure{http.StatusUnauthorized, "this needs a token"}
	case !c.Role.Includes(r.role):
		return failure{http.StatusForbidden, fmt.Sprintf("this needs the role %s, and %s has the role %s", r.role, c.User, c.Role)}
	case r.isPage && c.Method == http.MethodPost:
		return checkForm(c)
	}
	return nil
}

// identify takes a cookie only for pages and a token only for the rest, so that no other site can make a browser call the API.
func (s *Service) identify(c *call, isPage bool) (err error) {
	if isPage {
		if cookie, noCookie := c.Cookie(s.cookieName("session")); noCookie == nil {
			if c.Caller, err = s.tokens.Identify(c.Context(), cookie.Value, true); c.User != "" {
				c.session = cookie.Value
			}
		}
		return err
	}
	secret, isBearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	if !isBearer {
		_, secret, _ = c.BasicAuth() // as OCI clients send it
	}
	if secret == "" {
		return nil
	}
	if c.Caller, err = s.tokens.Identify(c.Context(), secret, false); err != nil || c.User != "" {
		return err
	}
	if c.Caller, err = s.oidc.IdentifyJob(c.Context(), secret); err != nil {
		return failure{http.StatusUnauthorized, err.Error()}
	}
	return nil
}

func statusOf(err error) int {
	var own failure
	var tooLarge *http.MaxBytesError
	var refusal *registry.Refusal
	switch {
	case errors.As(err, &own):
		return own.status
	case errors.As(err, &tooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.As(err, &refusal):
		return http.StatusConflict
	case errors.Is(err, registry.ErrNotFound):
		return http.StatusNotFound
	case errors.As(err, &desk.Mistake{}):
		return http.StatusBadRequest
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func (s *Service) fail(c *call, r route, err error) {
	status, reason := statusOf(err), err.Error()
	if status == http.StatusInternalServerError {
		if s.Log.Error("a request failed", "route", r.pattern, "error", safetext.Shown(reason)); c.Role != access.Admin {
			reason = "the service failed; its log says why"
		}
	}
	switch {
	case r.isPage && status == http.StatusUnauthorized:
		next := map[bool]string{true: c.URL.RequestURI(), false: "/"}[c.Method == http.MethodGet]
		http.Redirect(c.w, c.Request, "/sign-in?next="+url.QueryEscape(next), http.StatusSeeOther)
	case r.isPage || strings.Contains(c.Header.Get("Accept"), "text/html"):
		_ = s.render(c, status, "problem", http.StatusText(status), reason) // there is no one left to tell
	default:
		if status == http.StatusUnauthorized {
			c.w.Header().Set("WWW-Authenticate", `Basic realm="vet"`)
		}
		c.w.Header().Set("Content-Type", "application/json")
		c.w.WriteHeader(status)
		_ = writeJSON(c.w, desk.Problem{Error: reason})
	}
}
