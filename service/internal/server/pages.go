package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
)

const pageSize = 50

func (s *Service) pageRoutes() []route {
	reading := s.reading()
	return []route{
		{pattern: "GET /style.css", serve: serveStyle},
		page("GET /{$}", reading, s.showQueue),
		page("GET /catalogue", reading, s.showCatalogue),
		page("GET /packages", reading, s.showPackage),
		page("GET /rescans", reading, s.showRescans),
		page("GET /submissions/{id}", access.Reader, s.showSubmission),
		page("GET /entries/{id}", reading, func(c *call) error { return s.showReview(c, http.StatusOK, "") }),
		page("GET /entries/{id}/{kind}", reading, s.download),
		page("POST /entries/{id}", access.Admin, s.takeDecision),
		page("GET /audit", access.Admin, s.showAudit),
		page("GET /tokens", access.Admin, func(c *call) error { return s.showTokens(c, nil) }),
		page("POST /tokens", access.Admin, s.changeTokens),
	}
}

// listing is a page of entries, with links to its neighbours.
type listing struct {
	desk.Entries
	Search, Status, Previous, Next string
	Extra                          any
}

// with returns the present page's address with another value of a parameter.
func with(c *call, name string, value any) string {
	query := c.URL.Query()
	query.Set(name, fmt.Sprint(value))
	return c.URL.Path + "?" + query.Encode()
}

func (s *Service) listing(c *call, q registry.Query) (l listing, err error) {
	if q.Offset, err = number(c, "offset", 0, 1<<30); err != nil {
		return l, err
	}
	q.Limit, l.Search = pageSize, c.FormValue("search")
	if l.Entries, err = s.page(c, q); l.More {
		l.Next = with(c, "offset", q.Offset+pageSize)
	}
	if q.Offset > 0 {
		l.Previous = with(c, "offset", max(0, q.Offset-pageSize))
	}
	return l, err
}

func (s *Service) showQueue(c *call) error {
	l, err := s.listing(c, registry.Query{Status: reports.Held})
	if err == nil {
		l.Extra, err = s.queue.Unfinished(c.Context(), 20)
	}
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "queue", "Waiting for a decision", l)
}

func (s *Service) showCatalogue(c *call) error {
	status := cmp.Or(c.FormValue("status"), "in use")
	q := registry.Query{Text: c.FormValue("search"), InUse: status == "in use"}
	if !q.InUse && status != "any" {
		q.Status = reports.Status(status)
	}
	l, err := s.listing(c, q)
	if err != nil {
		return err
	}
	l.Status, l.Extra = status, []string{"in use", "approved", "held", "rejected", "revoked", "any"}
	return s.render(c, http.StatusOK, "catalogue", "Catalogue", l)
}

func (s *Service) showPackage(c *call) (err error) {
	l, name, versions := listing{}, strings.TrimSpace(c.FormValue("search")), map[int64]string{}
	if name != "" {
		l, err = s.listing(c, registry.Query{Package: name, Status: reports.Approved})
	}
	for i := 0; i < len(l.Entries.Entries) && err == nil; i++ {
		var held []string
		e := l.Entries.Entries[i]
		held, err = s.Registry.PackageVersions(c.Context(), e.Entry, name)
		versions[e.ID] = strings.Join(held, ", ")
	}
	if l.Extra = versions; err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "packages", "Which approved servers contain a package", l)
}

func (s *Service) showRescans(c *call) error {
	runs, runsErr := s.Registry.PastRescans(c.Context(), 14)
	results, err := s.Registry.PastResults(c.Context(), "", pageSize)
	if err = cmp.Or(runsErr, err); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "rescans", "Re-scans", object{"Runs": runs, "Results": results})
}

func (s *Service) showSubmission(c *call) error {
	found, err := s.queue.Find(c.Context(), c.PathValue("id"))
	switch {
	case err != nil:
		return err
	case found.Entry != 0:
		http.Redirect(c.w, c.Request, fmt.Sprint("/entries/", found.Entry), http.StatusSeeOther)
		return nil
	case found.State != jobs.Done:
		c.w.Header().Set("Refresh", "3")
	}
	return s.render(c, http.StatusOK, "submission", found.Target, found)
}

func (s *Service) download(c *call) error {
	content, err := s.deskOf(c.User).Evidence(c.Context(), "#"+c.PathValue("id"), c.PathValue("kind"))
	if err == nil {
		c.w.Header().Set("Content-Type", "application/json")
		c.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=entry-%s.%s.json", c.PathValue("id"), c.PathValue("kind")))
		_, _ = c.w.Write(content)
	}
	return err
}

func (s *Service) showAudit(c *call) error {
	filter, err := filterOf(c)
	if err != nil {
		return err
	}
	filter.Before, _ = strconv.ParseInt(c.FormValue("before"), 10, 64)
	filter.Limit, filter.NewestFirst = 2*pageSize, true
	var records []registry.Record
	err = s.Registry.ReadLog(c.Context(), filter, func(record registry.Record) error {
		records = append(records, record)
		return nil
	})
	if err != nil {
		return err
	}
	data := object{"Records": records, "Form": c.Form, "Older": ""}
	if len(records) == filter.Limit {
		data["Older"] = with(c, "before", records[len(records)-1].Seq)
	}
	return s.render(c, http.StatusOK, "audit", "Audit log", data)
}

func (s *Service) showTokens(c *call, made *access.Token) error {
	tokens, err := s.tokens.List(c.Context())
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "tokens", "API tokens", object{"Tokens": tokens, "Made": made})
}

func (s *Service) changeTokens(c *call) (err error) {
	var made *access.Token
	var expires time.Time
	if id := c.PostFormValue("revoke"); id != "" {
		err = s.deskOf(c.User).RevokeToken(c.Context(), id)
	} else if expires, err = desk.ParseTime(c.PostFormValue("until")); err == nil {
		made, err = s.deskOf(c.User).CreateToken(c.Context(), access.Token{User: strings.TrimSpace(c.PostFormValue("user")), Role: access.Role(c.PostFormValue("role")), Expires: expires})
	}
	if err != nil {
		return err
	}
	return s.showTokens(c, made)
}
