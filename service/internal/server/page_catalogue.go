package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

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
	page := cataloguePage{
		Status:   cmp.Or(c.FormValue("status"), statusInUse),
		Statuses: []string{statusInUse, "approved", "held", "rejected", "revoked", statusAny},
	}
	if !slices.Contains(page.Statuses, page.Status) {
		return operations.Mistakef("status must be one of: %s", strings.Join(page.Statuses, ", "))
	}
	query := registry.Query{Text: c.FormValue("search"), InUse: page.Status == statusInUse}
	if page.Status != statusInUse && page.Status != statusAny {
		query.Status = reports.Status(page.Status)
	}
	var err error
	if page.listing, err = s.loadListing(c, query); err != nil {
		return err
	}
	if page.Together, err = s.as(c.User).Together(c.Context(), nil); err != nil {
		return err
	}
	return c.render(http.StatusOK, "catalogue", "Catalogue", page)
}

// packagesPage shows the approved entries that contain a package, and those of which that cannot be told.
type packagesPage struct {
	listing
	Versions map[int64]string // of the package, by the id of the entry that holds them
	Unknown  listing
}

func (s *Service) showPackages(c *call) error {
	const title = "Which approved servers contain a package"
	search := strings.TrimSpace(c.FormValue("search"))
	page, err := s.loadPackagesPage(c, search)
	if status, isUsers := c.noteProblem(err); isUsers {
		return c.render(status, "packages", title, packagesPage{listing: listing{Search: search}})
	}
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, "packages", title, page)
}

func (s *Service) loadPackagesPage(c *call, search string) (packagesPage, error) {
	if search == "" {
		return packagesPage{}, nil
	}
	holders, err := s.loadListing(c, registry.Query{Package: search, Status: reports.Approved})
	if err != nil {
		return packagesPage{}, err
	}
	page := packagesPage{listing: holders, Versions: map[int64]string{}}
	for _, holder := range holders.Entries {
		versions, err := s.Registry.PackageVersions(c.Context(), holder.Entry, search)
		if err != nil {
			return packagesPage{}, err
		}
		page.Versions[holder.ID] = strings.Join(versions, ", ")
	}
	page.Unknown, err = s.loadListingAt(c, "unknown", registry.Query{ContentsUnknown: true, Status: reports.Approved})
	return page, err
}
