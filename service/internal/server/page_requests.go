package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/requests"
)

func requestPath(id int64) string { return fmt.Sprint("/requests/", id) }

func (s *Service) showRequests(c *call) error { return s.renderRequests(c, http.StatusOK) }

// renderRequests shows the form that asks for a server, and the user's own requests.
func (s *Service) renderRequests(c *call, status int) error {
	own, err := s.requests.Of(c.Context(), c.User)
	if err != nil {
		return err
	}
	page := object{"Own": own, "IsOn": s.AsksPerDay > 0, "MaxPurpose": requests.MaxPurpose}
	return c.render(status, "requests", "Ask for a server", page)
}

func (s *Service) takeRequestForm(c *call) error {
	id, notices, err := s.ask(c)
	if status, isUsers := c.noteProblem(err); isUsers {
		return s.renderRequests(c, status)
	}
	if err != nil {
		return err
	}
	return s.redirectWith(c, requestPath(id), flash.Flash{Notices: notices})
}

// ask makes or joins the request that the form describes.
func (s *Service) ask(c *call) (id int64, notices []string, err error) {
	if s.AsksPerDay == 0 {
		return 0, nil, registry.NewRefusal("this service takes no requests")
	}
	wish, err := requests.ParseWish(c.PostFormValue("server"), c.PostFormValue("registry"))
	if err != nil {
		return 0, nil, registry.Mistake{Reason: err}
	}
	wish.FromReader = !c.Role.Includes(access.Submitter)
	id, joined, err := s.requests.Ask(c.Context(), c.User, wish, c.PostFormValue("purpose"))
	var again requests.AskedAlready
	switch {
	case errors.As(err, &again):
		return again.Request, []string{"You have asked for this server already."}, nil
	case errors.Is(err, requests.ErrTooMany):
		return 0, nil, statusError{http.StatusTooManyRequests, err.Error()}
	case joined:
		notices = []string{"Someone had asked for this server already, so you have joined their request. " +
			"It is vetted as they gave it, and the admin sees how you did."}
	}
	return id, notices, err
}

// requestPage follows one request.
type requestPage struct {
	requests.Request
	Progress string
	Now      registry.Entry // its entry as it stands, if it has one
	Command  string         // that starts the entry
	Differs  bool           // the entry lacks a flag or a variable that was asked for
}

func (s *Service) showRequest(c *call) error { return s.renderRequest(c, http.StatusOK) }

func requestID(c *call) int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64) // what is no number names no request
	return id
}

func (s *Service) renderRequest(c *call, status int) error {
	request, err := s.requests.Follow(c.Context(), requestID(c))
	if err != nil {
		return err
	}
	page := requestPage{Request: request}
	if request.State == requests.Vetting {
		page.Progress = s.requests.Progress(c.Context(), request)
		c.reloadSoon()
	}
	if request.Entry != 0 {
		if err := s.addEntry(c, &page); err != nil {
			return err
		}
	}
	if !request.IsOpen() {
		if err := s.requests.MarkTold(c.Context(), c.User, request.ID); err != nil {
			return err
		}
		c.news = slices.DeleteFunc(c.news, func(other requests.Request) bool { return other.ID == request.ID })
	}
	return c.render(status, "request", "The request for "+request.Target, page)
}

// addEntry adds the entry that answers a request. It may have been there before, and so be started otherwise.
func (s *Service) addEntry(c *call, page *requestPage) error {
	var err error
	if page.Now, err = s.Registry.Find(c.Context(), operations.ReferenceTo(page.Entry)); err != nil {
		return err
	}
	report, err := s.Registry.Report(c.Context(), page.Now)
	if err != nil {
		return err
	}
	page.Command = commandOf(report, report.Permissions)
	page.Differs = !page.IsMetBy(report.Launch)
	return nil
}

func (s *Service) declineRequest(c *call) error {
	err := s.requests.Decline(c.Context(), c.User, requestID(c), c.PostFormValue("reason"))
	if status, isUsers := c.noteProblem(err); isUsers {
		return s.renderRequest(c, status)
	}
	if err != nil {
		return err
	}
	c.redirect(requestPath(requestID(c)))
	return nil
}
