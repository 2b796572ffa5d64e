package server

import (
	"encoding/json"
	"net/http"
	"slices"

	"vet.invalid/vet/internal/network/stall"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/requests"
)

// route is a handler with the least role that may call it. It is the only way to add one, so none can lack a role.
type route struct {
	pattern string
	role    access.Role
	serve   handler
	isPage  bool      // it is for browsers: it takes a session's cookie and no token, and its errors are pages
	doc     *routeDoc // set for the routes of the API
	isFree  bool      // it costs nothing, and is answered whoever asks and however often
}

// handler answers a call, or returns the error that is to be its answer.
type handler func(*call) error

// call is one request, who made it, and where its reply goes.
type call struct {
	*http.Request
	access.Caller
	w       http.ResponseWriter
	session string // the session's secret, if the call came from a browser that is signed in

	// These are for pages.
	flash   flash.Flash
	news    []requests.Request // the user's, that have ended since they last looked
	problem string             // why the form that was just sent was refused
}

// object is a JSON object, or the data of a template, that needs no type of its own.
type object = map[string]any

func (c *call) writeJSON(value any) error {
	c.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c.w).Encode(value)
}

func (c *call) redirect(address string) {
	http.Redirect(c.w, c.Request, address, http.StatusSeeOther)
}

// reloadSoon has a browser ask for the page again, since it shows something that is still going on.
func (c *call) reloadSoon() { c.w.Header().Set("Refresh", "3") }

func (s *Service) routes() []route {
	return slices.Concat(s.apiRoutes(), s.mcpRegistryRoutes(), s.pageRoutes(), s.signInRoutes(), []route{
		{pattern: "GET /v2/", role: s.readRole(), serve: serveWith(s.Registry.Distribution())},
		{pattern: "GET /healthz", role: access.Anyone, serve: serveHealth, isFree: true},
		{pattern: "GET /readyz", role: access.Anyone, serve: s.serveReadiness},
	})
}

func (s *Service) newHandler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
			s.handle(&call{Request: request, w: w}, r)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		isForPage := request.Method == http.MethodGet && wantsPage(request)
		s.handle(&call{Request: request, w: w}, route{pattern: "/", serve: serveNotFound, isPage: isForPage})
	})
	return stall.Guard(mux, stall.Patience)
}

// handle takes every request through the same steps.
func (s *Service) handle(c *call, r route) {
	s.setSecurityHeaders(c.w.Header())
	err := s.admit(c, r)
	switch {
	case err == nil:
		err = s.serve(c, r)
	case r.isPage && c.Method == http.MethodPost && isOfEndedSession(err):
		err = s.keepForm(c)
	}
	if err != nil {
		s.writeError(c, r, err)
	}
}

func (s *Service) serve(c *call, r route) error {
	if r.isPage {
		if err := s.prepareFrame(c); err != nil {
			return err
		}
	}
	return r.serve(c)
}

func (s *Service) setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy",
		"default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if s.isHTTPS() {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func serveWith(standard http.Handler) handler {
	return func(c *call) error {
		standard.ServeHTTP(c.w, c.Request)
		return nil
	}
}

func serveNotFound(*call) error {
	return statusError{http.StatusNotFound, "there is no such page; the link may have been cut short"}
}

func serveHealth(c *call) error {
	return c.writeJSON("ok")
}

// serveReadiness makes a checkpoint, because that takes both the database and the signing key.
func (s *Service) serveReadiness(c *call) error {
	if _, err := s.Registry.Checkpoint(c.Context()); err != nil {
		s.Log.Error("not ready", "error", safetext.Masked(err.Error()))
		return statusError{http.StatusServiceUnavailable, "the database or the signing key cannot be used"}
	}
	return c.writeJSON("ok")
}
