package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/wire"
)

// statusError is an error that names its own HTTP status.
type statusError struct {
	status int
	reason string
}

func (e statusError) Error() string { return e.reason }

// statusOf returns the HTTP status with which an error is answered.
func statusOf(err error) int {
	var withStatus statusError
	var refusal *registry.Refusal
	switch {
	case errors.As(err, &withStatus):
		return withStatus.status
	case isTooLarge(err):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.As(err, &refusal):
		return http.StatusConflict
	case errors.Is(err, registry.ErrNotFound):
		return http.StatusNotFound
	case errors.As(err, &registry.Mistake{}):
		return http.StatusBadRequest
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// isTooLarge reports whether an error came from reading a body beyond its limit.
func isTooLarge(err error) bool {
	var tooLarge *http.MaxBytesError
	return errors.As(err, &tooLarge)
}

// writeError answers a call with an error: as a page to a browser, and otherwise as JSON.
// The cause of a failure inside the service goes to the log, and is shown only to an admin.
func (s *Service) writeError(c *call, r route, err error) {
	status := statusOf(err)
	reason := err.Error()
	if status == http.StatusInternalServerError {
		s.Log.Error("a request failed", "route", r.pattern, "error", safetext.Masked(reason))
		if c.Role != access.Admin {
			reason = "the service failed; its log says why"
		}
	}
	switch {
	case r.isPage && status == http.StatusUnauthorized:
		redirectToSignIn(c)
	case r.isPage || strings.Contains(c.Header.Get("Accept"), "text/html"):
		_ = c.render(status, "problem", http.StatusText(status), reason) // if this fails, there is no one left to tell
	default:
		writeProblem(c, status, reason)
	}
}

// redirectToSignIn sends a browser to sign in, and afterwards back to the page that it asked for.
func redirectToSignIn(c *call) {
	next := "/"
	if c.Method == http.MethodGet {
		next = c.URL.RequestURI()
	}
	c.redirect("/sign-in?next=" + url.QueryEscape(next))
}

func writeProblem(c *call, status int, reason string) {
	if status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Basic realm="vet"`)
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_ = c.writeJSON(wire.Problem{Error: reason}) // if this fails, there is no one left to tell
}
