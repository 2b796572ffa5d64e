package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/approvalform"
	"vet.invalid/vet/service/internal/operations"
)

// review is an entry, and what an admin's decision on it starts from.
type review struct {
	registry.Entry
	Report       *reports.Report
	Endorsements []registry.Endorsement
	Before       *operations.Predecessor // nil unless it is an update
	Blocking     []reports.Finding
	Proposed     reports.Permissions
	Seconded     string // the id of the endorsement whose rights are proposed, if any
	Form         approvalform.Form
}

// entryOf returns the entry that the call's path names.
func (s *Service) entryOf(c *call) (registry.Entry, error) {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64) // what is no number names no entry
	entry, err := s.Registry.Find(c.Context(), operations.ReferenceTo(id))
	if errors.Is(err, registry.ErrNotFound) {
		named := safetext.Clip(c.PathValue("id"), 40)
		return entry, operations.NotFoundf("there is no entry %q; the link may have been cut short", named)
	}
	return entry, err
}

// loadReview returns the review of the entry that the call's path names.
func (s *Service) loadReview(c *call) (review, error) {
	ctx := c.Context()
	entry, err := s.entryOf(c)
	if err != nil {
		return review{}, err
	}
	r := review{Entry: entry}
	if r.Report, err = s.Registry.Report(ctx, entry); err != nil {
		return review{}, err
	}
	if r.Endorsements, err = s.Registry.Endorsements(ctx, entry); err != nil {
		return review{}, err
	}
	// An update is how a damaged entry is replaced, so it is reviewed even so. Its report has a gap that says why.
	if r.Before, err = s.as(c.User).PredecessorOf(ctx, entry); err != nil && !registry.IsDamage(err) {
		return review{}, err
	}
	r.Blocking = s.Policy.Blocking(r.Report.Findings)
	r.Seconded = endorsementToStartFrom(r.Endorsements, c.User, c.URL.Query().Get("second"))
	if r.Proposed, err = s.as(c.User).ProposedRights(ctx, entry, r.Report, r.Seconded); err != nil {
		return review{}, err
	}
	proposal := approvalform.Proposal{Report: r.Report, Rights: r.Proposed, Endorsement: r.Seconded, Before: r.Before}
	r.Form = approvalform.New(proposal)
	return r, nil
}

// endorsementToStartFrom returns the id of the endorsement that the user chose, or else of the first that is
// another's, or else of their own. It returns "" if none is waiting.
func endorsementToStartFrom(endorsements []registry.Endorsement, user, chosen string) string {
	var others, own string
	for _, endorsement := range endorsements {
		switch {
		case endorsement.ID == chosen:
			return chosen
		case endorsement.By == user:
			own = endorsement.ID
		case others == "":
			others = endorsement.ID
		}
	}
	if others != "" {
		return others
	}
	return own
}

// CanBeApproved reports whether the server started, and no finding bars it.
func (r review) CanBeApproved() bool { return len(r.Blocking) == 0 && r.Report.Digests.Surface != "" }

func (s *Service) downloadEvidence(c *call) error {
	entry, err := s.entryOf(c)
	if err != nil {
		return err
	}
	kind := c.PathValue("kind")
	content, err := s.evidence(c, entry, kind)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=entry-%d.%s.json", entry.ID, kind))
	_, _ = c.w.Write(content)
	return nil
}

func (s *Service) evidence(c *call, entry registry.Entry, kind string) ([]byte, error) {
	if kind != "report" {
		return s.as(c.User).Evidence(c.Context(), operations.ReferenceTo(entry.ID), kind)
	}
	report, err := s.Registry.Report(c.Context(), entry)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(report, "", "  ")
}
