package server

import (
	"fmt"

	"vet.invalid/vet/service/internal/access"
)

func (s *Service) pageRoutes() []route {
	read := s.readRole()
	return []route{
		{pattern: "GET /style.css", role: access.Anyone, serve: serveStyle},
		pageRoute("GET /{$}", read, s.showQueue),
		pageRoute("GET /catalogue", read, s.showCatalogue),
		pageRoute("GET /packages", read, s.showPackages),
		pageRoute("GET /requests", access.Reader, s.showRequests),
		pageRoute("POST /requests", access.Reader, s.takeRequestForm),
		pageRoute("GET /requests/{id}", access.Reader, s.showRequest),
		pageRoute("POST /requests/{id}", access.Admin, s.declineRequest),
		pageRoute("GET /rescans", read, s.showRescans),
		pageRoute("POST /rescans", access.Admin, s.takeRescanForm),
		pageRoute("GET /submissions/{id}", access.Reader, s.showSubmission),
		pageRoute("GET /entries/{id}", read, s.showReview),
		pageRoute("POST /entries/{id}", access.Admin, s.takeDecisionForm),
		pageRoute("GET /entries/{id}/use", read, s.showUse),
		pageRoute("POST /entries/{id}/use", access.Reader, s.makeOwnToken),
		pageRoute("GET /entries/{id}/{kind}", read, s.downloadEvidence),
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
