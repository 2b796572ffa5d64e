package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/jobs"
)

func (s *Service) pageRoutes() []route {
	read := s.readRole()
	return []route{
		{pattern: "GET /style.css", role: access.Anyone, serve: serveStyle},
		pageRoute("GET /{$}", read, s.showQueue),
		pageRoute("GET /catalogue", read, s.showCatalogue),
		pageRoute("GET /packages", read, s.showPackages),
		pageRoute("GET /rescans", read, s.showRescans),
		pageRoute("GET /submissions/{id}", access.Reader, s.showSubmission),
		pageRoute("GET /entries/{id}", read, s.showReview),
		pageRoute("GET /entries/{id}/{kind}", read, s.downloadEvidence),
		pageRoute("POST /entries/{id}", access.Admin, s.takeDecisionForm),
		pageRoute("GET /audit", access.Admin, s.showAudit),
		pageRoute("GET /tokens", access.Admin, s.showTokens),
		pageRoute("POST /tokens", access.Admin, s.takeTokenForm),
	}
}

func pageRoute(pattern string, role access.Role, serve handler) route {
	return route{pattern: pattern, role: role, serve: serve, isPage: true}
}

// entryPage returns the path of an entry's review page.
func entryPage(id int64) string {
	return fmt.Sprint("/entries/", id)
}

// queuePage shows the entries that are held, and the submissions that are still being vetted.
type queuePage struct {
	listing
	Unfinished []jobs.Submission
}

func (s *Service) showQueue(c *call) error {
	held, err := s.loadListing(c, registry.Query{Status: reports.Held})
	if err != nil {
		return err
	}
	unfinished, err := s.queue.Unfinished(c.Context(), 20)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "queue", "Waiting for a decision", queuePage{listing: held, Unfinished: unfinished})
}

// The catalogue's choices of status, beside the statuses themselves.
const (
	statusInUse = "in use"
	statusAny   = "any"
)

// cataloguePage shows the entries that match a search.
type cataloguePage struct {
	listing
	Status   string
	Together string   // warns of approved servers that can leak data between them
	Statuses []string // to choose from
}

func (s *Service) showCatalogue(c *call) error {
	status := cmp.Or(c.FormValue("status"), statusInUse)
	query := registry.Query{Text: c.FormValue("search"), InUse: status == statusInUse}
	if status != statusInUse && status != statusAny {
		query.Status = reports.Status(status)
	}
	matches, err := s.loadListing(c, query)
	if err != nil {
		return err
	}
	together, err := s.as(c.User).Together(c.Context(), nil)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "catalogue", "Catalogue", cataloguePage{
		Together: together,
		listing:  matches,
		Status:   status,
		Statuses: []string{statusInUse, "approved", "held", "rejected", "revoked", statusAny},
	})
}

// packagesPage shows the approved entries that contain a package.
type packagesPage struct {
	listing
	Versions map[int64]string // of the package, by the id of the entry that holds them
}

func (s *Service) showPackages(c *call) error {
	page, err := s.loadPackagesPage(c, strings.TrimSpace(c.FormValue("search")))
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "packages", "Which approved servers contain a package", page)
}

func (s *Service) loadPackagesPage(c *call, name string) (packagesPage, error) {
	if name == "" {
		return packagesPage{}, nil
	}
	holders, err := s.loadListing(c, registry.Query{Package: name, Status: reports.Approved})
	if err != nil {
		return packagesPage{}, err
	}
	page := packagesPage{listing: holders, Versions: map[int64]string{}}
	for _, holder := range holders.Entries {
		versions, err := s.Registry.PackageVersions(c.Context(), holder.Entry, name)
		if err != nil {
			return packagesPage{}, err
		}
		page.Versions[holder.ID] = strings.Join(versions, ", ")
	}
	return page, nil
}

func (s *Service) showRescans(c *call) error {
	runs, err := s.Registry.PastRescans(c.Context(), 14)
	if err != nil {
		return err
	}
	results, err := s.Registry.PastResults(c.Context(), "", pageSize)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "rescans", "Re-scans", object{"Runs": runs, "Results": results})
}

// showSubmission shows a submission's progress, and reloads until it can lead on to the entry's review page.
func (s *Service) showSubmission(c *call) error {
	submission, err := s.queue.Find(c.Context(), c.PathValue("id"))
	if err != nil {
		return err
	}
	if submission.Entry != 0 {
		c.redirect(entryPage(submission.Entry))
		return nil
	}
	if submission.State != jobs.Done {
		c.w.Header().Set("Refresh", "3")
	}
	return c.render(http.StatusOK, "submission", submission.Target, submission)
}

func (s *Service) downloadEvidence(c *call) error {
	id := c.PathValue("id")
	kind := c.PathValue("kind")
	content, err := s.as(c.User).Evidence(c.Context(), "#"+id, kind)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=entry-%s.%s.json", id, kind))
	_, _ = c.w.Write(content)
	return nil
}

func (s *Service) showAudit(c *call) error {
	filter, err := auditFilter(c)
	if err != nil {
		return err
	}
	filter.Before, _ = strconv.ParseInt(c.FormValue("before"), 10, 64) // with none, it starts at the newest
	filter.Limit = 2 * pageSize
	filter.NewestFirst = true
	var records []registry.Record
	err = s.Registry.ReadLog(c.Context(), filter, func(record registry.Record) error {
		records = append(records, record)
		return nil
	})
	if err != nil {
		return err
	}
	older := ""
	if len(records) == filter.Limit {
		older = c.linkWith("before", records[len(records)-1].Seq)
	}
	return c.render(http.StatusOK, "audit", "Audit log", object{"Records": records, "Form": c.Form, "Older": older})
}
