package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/setup"
)

// usePage takes a developer from nothing to a client in which a server works.
type usePage struct {
	setup.Guide
	Entry   registry.Entry
	Newest  registry.Entry // the one that the bare name stands for
	Clients []string
	Gateway string // its URL, if it serves this version

	File, Text string // the client's file, and the entry to put there by hand
}

// IsOlder reports whether the name alone would start another version.
func (p usePage) IsOlder() bool { return p.Newest.Image != p.Entry.Image }

func (s *Service) showUse(c *call) error { return s.renderUse(c, http.StatusOK) }

func (s *Service) renderUse(c *call, status int) error {
	page, err := s.loadUsePage(c)
	if err != nil {
		return err
	}
	title := strings.TrimSpace("Use " + page.Entry.Name + " " + page.Entry.Version)
	if !page.Entry.Signed {
		return c.render(status, "unusable", title, page)
	}
	if err := page.Check(); err != nil {
		status, _ = c.noteProblem(registry.Mistake{Reason: err})
	}
	if page.File, page.Text, err = page.Snippet(); err != nil {
		return registry.Mistake{Reason: err}
	}
	return c.render(status, "use", title, page)
}

func (s *Service) loadUsePage(c *call) (usePage, error) {
	ctx := c.Context()
	named, err := s.entryOf(c)
	if err != nil {
		return usePage{}, err
	}
	page := usePage{Entry: named, Clients: clientconfig.Names()}
	if page.Newest, err = s.Registry.FindSigned(ctx, named.Name); err != nil || !named.Signed {
		return page, err
	}
	// Of several approvals of one image, vet run starts the latest.
	if page.Entry, err = s.Registry.FindSigned(ctx, named.Name+"@"+named.Image); err != nil {
		return usePage{}, err
	}
	page.Guide, err = s.guideTo(c, page.Entry)
	if page.IsOlder() {
		page.Reference = page.Entry.String()
	} else {
		page.Gateway = strings.TrimSuffix(s.GatewayURL, "/")
	}
	return page, err
}

// guideTo returns the guide to an approved entry, with what the user has put into the page's form.
func (s *Service) guideTo(c *call, entry registry.Entry) (setup.Guide, error) {
	approval, err := s.Registry.Approval(c.Context(), entry)
	if err != nil {
		return setup.Guide{}, err
	}
	report, err := s.Registry.Observed(c.Context(), entry)
	if err != nil {
		return setup.Guide{}, err
	}
	keys, err := s.Registry.Keys()
	if err != nil {
		return setup.Guide{}, err
	}
	chosen := c.URL.Query()
	guide := setup.Guide{
		Service:   s.URL,
		Approval:  approval,
		Tools:     surface.Tools(report.Surface),
		Reference: entry.Name,
		Client:    cmp.Or(chosen.Get("client"), clientconfig.Names()[0]),
		Folder:    strings.TrimSpace(chosen.Get("folder")),
		Own:       map[string]string{},
	}
	for _, key := range keys {
		if !key.Distrusted {
			guide.Keys = append(guide.Keys, key.Public)
		}
	}
	for i, setting := range guide.OwnSettings() {
		if value := strings.TrimSpace(chosen.Get(fmt.Sprint("own-", i))); value != "" {
			guide.Own[setting.Name] = value
		}
	}
	return guide, nil
}

// makeOwnToken gives a reader's token to someone who signed in through the provider.
// Whoever signed in with a token has one, and must not be able to make another that outlasts it.
func (s *Service) makeOwnToken(c *call) error {
	if c.HasToken {
		status, _ := c.noteProblem(registry.NewRefusal("you signed in with a token, which serves here too"))
		return s.renderUse(c, status)
	}
	made, err := s.createToken(c, access.Token{User: c.User, Role: access.Reader})
	if err != nil {
		return err
	}
	return s.redirectWith(c, c.URL.RequestURI(), flash.Flash{Secret: made.Secret})
}
