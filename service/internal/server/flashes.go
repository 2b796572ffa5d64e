package server

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"vet.invalid/vet/service/internal/flash"
)

// flashCookie is named for the page that is to show a flash, so that each tab finds its own.
func flashCookie(path string) string { return fmt.Sprintf("flash-%.4x", sha256.Sum256([]byte(path))) }

// keep has the page at a path show something, the next time that this browser opens it.
func (s *Service) keep(c *call, path string, kept flash.Flash) error {
	secret, err := s.flashes.Put(c.Context(), kept)
	if err != nil {
		return err
	}
	s.setCookie(c, flashCookie(path), secret, flash.Life)
	return nil
}

// redirectWith answers a form by sending the browser on to a page, so that a reload does nothing twice.
func (s *Service) redirectWith(c *call, address string, kept flash.Flash) error {
	page, err := url.Parse(address)
	if err != nil {
		return err
	}
	if err := s.keep(c, page.Path, kept); err != nil {
		return err
	}
	c.redirect(address)
	return nil
}

// prepareFrame gives a page's call what was kept for it, and the user's news.
func (s *Service) prepareFrame(c *call) error {
	if c.Method == http.MethodPost {
		c.flash.Typed = c.PostForm
	}
	cookie := flashCookie(c.URL.Path)
	if secret := s.cookieValue(c, cookie); secret != "" && c.Method == http.MethodGet {
		kept, err := s.flashes.Take(c.Context(), secret)
		if err != nil {
			return err
		}
		c.flash = kept
		s.deleteCookie(c, cookie)
	}
	if c.User == "" {
		return nil
	}
	news, err := s.requests.News(c.Context(), c.User)
	c.news = news
	return err
}

// errOtherSession is the error for a form of one of the service's own pages, which an earlier session had opened.
var errOtherSession = errors.New("the form is of an earlier session")

func isOfEndedSession(err error) bool {
	return errors.Is(err, errOtherSession) || statusOf(err) == http.StatusUnauthorized
}

// keepForm answers a form whose session has ended. Nothing is done, but its page is filled in again once the browser
// is signed in. Only the service's own pages can send such a form.
func (s *Service) keepForm(c *call) error {
	if err := http.NewCrossOriginProtection().Check(c.Request); err != nil {
		return errForeignForm
	}
	if strings.HasPrefix(c.URL.Path, "/sign-") { // there is nothing in these forms to keep
		c.redirect("/sign-in?next=%2F")
		return nil
	}
	if err := c.ParseForm(); err != nil {
		return statusError{http.StatusBadRequest, "the form cannot be read"}
	}
	maps.DeleteFunc(c.PostForm, func(field string, _ []string) bool {
		return strings.HasPrefix(field, credentialFieldPrefix)
	})
	const notice = "Your sign-in had lapsed, so nothing was done. Check what you entered below, and send it again."
	err := s.keep(c, c.URL.Path, flash.Flash{Typed: c.PostForm, Notices: []string{notice}})
	if errors.Is(err, flash.ErrTooLarge) {
		const advice = "your sign-in has lapsed; sign in on another tab, and then go back in this one"
		return statusError{http.StatusRequestEntityTooLarge, advice}
	}
	if err != nil {
		return err
	}
	if c.User != "" {
		c.redirect(c.URL.RequestURI())
		return nil
	}
	c.redirect("/sign-in?next=" + url.QueryEscape(c.URL.RequestURI()) + "&lapsed=1")
	return nil
}
