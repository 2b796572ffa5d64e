package server

import (
	"encoding/json"
	"errors"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

func (s *Service) listEntries(c *call, _ none) (wire.Entries, error) {
	offset, offsetErr := c.number("offset", 0, maxOffset)
	limit, limitErr := c.number("limit", 100, 1000)
	if err := errors.Join(offsetErr, limitErr); err != nil {
		return wire.Entries{}, err
	}
	return s.pageOfEntries(c, registry.Query{
		Text:    c.FormValue("search"),
		Status:  reports.Status(c.FormValue("status")),
		Package: c.FormValue("package"),
		Offset:  offset,
		Limit:   limit,

		ContentsUnknown: c.FormValue("contents") == "unknown",
	})
}

func (s *Service) getReport(c *call, _ none) (*reports.Report, error) {
	return s.as(c.User).Report(c.Context(), c.PathValue("reference"))
}

func (s *Service) getEvidence(c *call, _ none) (json.RawMessage, error) {
	return s.as(c.User).Evidence(c.Context(), c.PathValue("reference"), c.PathValue("kind"))
}

func (s *Service) getDiff(c *call, _ none) (*reports.Diff, error) {
	return s.as(c.User).Diff(c.Context(), c.FormValue("from"), c.PathValue("reference"))
}

func (s *Service) getApproval(c *call, _ none) (*registry.Approval, error) {
	return s.as(c.User).Verify(c.Context(), c.PathValue("reference"))
}

func (s *Service) postDecision(c *call, decision operations.Decision) (*operations.Decided, error) {
	return s.decide(c, c.PathValue("reference"), decision)
}

func (s *Service) postRescan(c *call, asked wire.Names) (*reports.Rescan, error) {
	return s.rescan(c.Context(), c.User, asked.Names)
}

// compare adds what the registry knows of a server to the report of a dry run.
func (s *Service) compare(c *call, asked wire.Comparison) (wire.Comparison, error) {
	if asked.Report == nil {
		return wire.Comparison{}, operations.Mistakef("there is no report to compare")
	}
	dryRun := s.as(c.User).Pipeline()
	dryRun.Registry = nil // it reads its History, and stores nothing
	predecessor, err := dryRun.AddHistory(c.Context(), asked.Report)
	return wire.Comparison{Report: asked.Report, Predecessor: predecessor}, err
}
