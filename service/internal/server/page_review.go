package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/approvalform"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/requests"
	"vet.invalid/vet/service/internal/wording"
)

// reviewPage is all that is shown of one entry.
type reviewPage struct {
	review
	outcome
	Ruling  *reports.Decision // the last that people took, if any
	Granted approvalform.Form // as the entry stands, whatever has been endorsed or typed since
	Askers  []requests.Asker
	Changes []reports.Change // since the predecessor, but for those of rights, which the form has
	Pending []pendingApproval
	// Weighty holds the findings that bear on the decision. Lesser holds the rest, most of which restate a right.
	Weighty, Lesser  []reports.Finding
	Waivable, Waived []reports.Finding

	Approvers   int
	IsEditing   bool   // the form is shown, in place of a list
	Barred      string // why this admin may not approve or waive
	Credentials []string
	Command     string

	History  []registry.Record
	Refusals []registry.Record // of the same image, as it was submitted before
	Versions []operations.Listed
	Drift    []driftCard
}

// pendingApproval is one set of rights that fewer admins have approved than it takes.
type pendingApproval struct {
	ID     string
	By     []string
	Agreed int
	Terms  []string
}

func (s *Service) showReview(c *call) error {
	entry, err := s.loadReview(c)
	if err != nil {
		return err
	}
	return s.renderReview(c, http.StatusOK, entry, outcome{})
}

// renderReview shows an entry, with what the admin had put into the form, and what came of that.
func (s *Service) renderReview(c *call, status int, entry review, came outcome) error {
	typed := c.flash.Typed
	entry.Form.Restore(typed)
	if typed.Has("basis") && !entry.Form.Fits(typed) && c.problem == "" {
		c.problem = "its rights were changed meanwhile, so your ticks and settings are not put back"
	}
	page := reviewPage{
		review:      entry,
		outcome:     came,
		Granted:     approvalform.New(approvalform.Proposal{Report: entry.Report, Rights: entry.Report.Permissions}),
		Pending:     pendingApprovals(entry.Report.Launch, entry.Endorsements),
		Approvers:   s.Policy.Approvers,
		Credentials: credentialsOf(entry, came),
		Command:     commandOf(entry.Report, entry.Proposed),
	}
	if ruling, wasRuledOn := entry.Report.LastRuling(); wasRuledOn {
		page.Ruling = &ruling
	}
	page.sortFindings()
	awaitsAdmin := entry.Status == reports.Held || len(page.Pending) > 0
	wantsForm := awaitsAdmin || typed.Has("basis") || c.URL.Query().Has("edit")
	page.IsEditing = c.Role == access.Admin && entry.CanBeApproved() && wantsForm
	for _, add := range []func(*call, *reviewPage) error{s.addAskers, s.addChanges, s.addBar, s.addHistory} {
		if err := add(c, &page); err != nil {
			return err
		}
	}
	return c.render(status, "review", strings.TrimSpace(entry.Name+" "+entry.Version), page)
}

// commandOf returns the command that starts a server under the settings among some rights.
func commandOf(report *reports.Report, rights reports.Permissions) string {
	started := launch.WithSettings(report.Launch, rights.Settings)
	return safetext.ShellWords(slices.Concat(started.Command, started.Args)...)
}

func (p *reviewPage) sortFindings() {
	for _, finding := range p.Report.Findings {
		counts := finding.Severity.AtLeast(reports.Medium)
		restatesRight := strings.HasPrefix(finding.Rule, "needs-") && !finding.Severity.AtLeast(reports.High)
		blocks := slices.ContainsFunc(p.Blocking, func(other reports.Finding) bool { return other.ID == finding.ID })
		if blocks || counts && !restatesRight {
			p.Weighty = append(p.Weighty, finding)
		} else {
			p.Lesser = append(p.Lesser, finding)
		}
		switch {
		case finding.Waiver != nil:
			p.Waived = append(p.Waived, finding)
		case counts || blocks:
			p.Waivable = append(p.Waivable, finding)
		}
	}
}

func pendingApprovals(vetted reports.Launch, endorsements []registry.Endorsement) []pendingApproval {
	var pending []pendingApproval
	for _, endorsement := range endorsements {
		at := slices.IndexFunc(pending, func(other pendingApproval) bool { return other.ID == endorsement.ID })
		if at < 0 {
			at = len(pending)
			terms := wording.Terms(vetted, endorsement.Rights)
			pending = append(pending, pendingApproval{ID: endorsement.ID, Terms: terms})
		}
		pending[at].By = append(pending[at].By, endorsement.By)
		pending[at].Agreed = max(pending[at].Agreed, endorsement.Agreed)
	}
	return pending
}

// addAskers adds nothing for someone who has not signed in, since a purpose is for colleagues.
func (s *Service) addAskers(c *call, page *reviewPage) error {
	if c.User == "" {
		return nil
	}
	asked, err := s.requests.For(c.Context(), page.Entry)
	for _, request := range asked {
		page.Askers = append(page.Askers, request.Askers...)
	}
	return err
}

// addChanges compares an update with what is approved now, which may not be what was when it was submitted.
func (s *Service) addChanges(c *call, page *reviewPage) error {
	together, err := s.as(c.User).Together(c.Context(), page.Report)
	page.Report.Together = together
	if err != nil || page.Before == nil {
		return err
	}
	diff, err := pipeline.Diff(c.Context(), s.Registry, page.Before.Entry, page.Entry)
	if err != nil {
		return err
	}
	page.Changes = slices.DeleteFunc(diff.Changes, func(change reports.Change) bool { return change.Kind == "right" })
	return nil
}

func (s *Service) addBar(c *call, page *reviewPage) error {
	if c.Role != access.Admin {
		return nil
	}
	decider, err := s.asDecider(c)
	if err != nil {
		return err
	}
	err = decider.CheckNotOwnSubmission(c.Context(), page.Entry)
	var refusal *registry.Refusal
	if errors.As(err, &refusal) {
		page.Barred = refusal.Error()
		return nil
	}
	return err
}

// addHistory adds the entry's records, the waivers on its image, its other versions, and what re-scans found.
func (s *Service) addHistory(c *call, page *reviewPage) error {
	records, err := s.readRecords(c, registry.Filter{OfEntries: true, Image: page.Image})
	if err != nil {
		return err
	}
	for _, record := range records {
		if record.Entry < page.ID && (record.Kind == "rejected" || record.Kind == "revoked") {
			page.Refusals = append(page.Refusals, record)
		}
	}
	page.History = slices.DeleteFunc(records, func(record registry.Record) bool {
		isOfImage := record.Kind == "waived" || record.Kind == "unwaived"
		return record.Kind == "indexed" || record.Entry != page.ID && !isOfImage
	})
	if page.Versions, err = s.as(c.User).List(c.Context(), registry.Query{Name: page.Name, Limit: 20}); err != nil {
		return err
	}
	findings, err := s.loadDrift(c, page.Name)
	if err != nil {
		return err
	}
	for i, finding := range findings {
		if finding.Entry == page.ID {
			page.Drift, err = s.cardsOf(c, findings[i:i+1])
		}
	}
	return err
}
