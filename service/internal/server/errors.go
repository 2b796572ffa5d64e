package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"regexp"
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
		c.redirect("/sign-in?next=" + url.QueryEscape(c.URL.RequestURI()))
	case r.isPage || wantsPage(c.Request):
		c.problem = withoutAdvice(reason)
		_ = c.render(status, "failure", failureTitle(status), status) // if this fails, there is no one left to tell
	default:
		writeProblem(c, status, reason)
	}
}

func wantsPage(request *http.Request) bool {
	return strings.Contains(request.Header.Get("Accept"), "text/html")
}

func failureTitle(status int) string {
	switch status {
	case http.StatusNotFound:
		return "That was not found"
	case http.StatusForbidden:
		return "You may not do that"
	case http.StatusBadRequest:
		return "That link cannot be followed"
	case http.StatusTooManyRequests:
		return "Wait a moment"
	}
	return "That did not work"
}

// noteProblem has the next page show an error, if the user can mend it. It then returns the status for that page.
func (c *call) noteProblem(err error) (status int, isUsers bool) {
	if err == nil {
		return http.StatusOK, false
	}
	status = statusOf(err)
	if status != http.StatusBadRequest && status != http.StatusConflict && status != http.StatusTooManyRequests {
		return status, false
	}
	c.problem = withoutAdvice(err.Error())
	return status, true
}

var commandLineAdvice = regexp.MustCompile(`--|\bvet |single quotes`)

// withoutAdvice drops the line that says what to do next, if that is for the command line.
func withoutAdvice(reason string) string {
	cause, advice, _ := strings.Cut(reason, "\n  next: ")
	if advice == "" || commandLineAdvice.MatchString(advice) {
		return cause
	}
	if strings.Contains(cause, "\n") { // it ends in another program's output
		return cause + "\n\n" + advice
	}
	return cause + "; " + advice
}

func writeProblem(c *call, status int, reason string) {
	if status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Basic realm="vet"`)
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_ = c.writeJSON(wire.Problem{Error: reason}) // if this fails, there is no one left to tell
}
