package server

import (
	"net/http"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// review is an entry, and what an admin's decision on it starts from.
type review struct {
	registry.Entry
	approvalForm
	Report       *reports.Report
	Endorsements []registry.Endorsement
}

// reviewPage is all that an admin sees of one entry.
type reviewPage struct {
	review
	Blocking []reports.Finding
	Waivable []reports.Finding
	Waived   []reports.Finding
	Versions []operations.Listed
	Rescans  []registry.PastResult
	Snippets []snippet
	Problem  string                    // why the form that was just sent was refused
	Typed    func(field string) string // what was typed into that form
}

// snippet is one client's configuration for an approved server.
type snippet struct {
	Client, File, Text string
}

// loadReview returns the review of the entry that the call's path names.
func (s *Service) loadReview(c *call) (review, error) {
	ctx := c.Context()
	entry, err := s.Registry.Find(ctx, "#"+c.PathValue("id"))
	if err != nil {
		return review{}, err
	}
	report, err := s.Registry.Report(ctx, entry)
	if err != nil {
		return review{}, err
	}
	endorsements, err := s.Registry.Endorsements(ctx, entry)
	if err != nil {
		return review{}, err
	}
	if report.Together, err = s.as(c.User).Together(ctx, report); err != nil {
		return review{}, err
	}
	seconded := endorsementToSecond(endorsements, c.User)
	proposed, err := s.as(c.User).ProposedRights(ctx, entry, report, seconded)
	if err != nil {
		return review{}, err
	}
	return review{
		Entry:        entry,
		approvalForm: newApprovalForm(proposed, report, seconded),
		Report:       report,
		Endorsements: endorsements,
	}, nil
}

// endorsementToSecond returns the id of the first endorsement that is not the user's own, if there is one.
func endorsementToSecond(endorsements []registry.Endorsement, user string) string {
	for _, endorsement := range endorsements {
		if endorsement.By != user {
			return endorsement.ID
		}
	}
	return ""
}

func (s *Service) showReview(c *call) error {
	return s.renderReview(c, http.StatusOK, "")
}

// renderReview shows an entry. With a problem, it shows that too, and keeps what the admin had put into the form.
func (s *Service) renderReview(c *call, status int, problem string) error {
	entry, err := s.loadReview(c)
	if err != nil {
		return err
	}
	versions, err := s.as(c.User).List(c.Context(), registry.Query{Name: entry.Name, Limit: 20})
	if err != nil {
		return err
	}
	rescans, err := s.Registry.PastResults(c.Context(), entry.Name, 10)
	if err != nil {
		return err
	}
	if problem != "" {
		entry.restoreTicks(c.PostForm)
	}
	page := reviewPage{
		review:   entry,
		Blocking: s.Policy.Blocking(entry.Report.Findings),
		Waivable: waivableFindings(entry.Report.Findings),
		Waived:   waivedFindings(entry.Report.Findings),
		Versions: versions,
		Rescans:  rescans,
		Problem:  problem,
		Typed:    c.PostFormValue,
	}
	if entry.Signed {
		page.Snippets = s.snippetsFor(entry.Name)
	}
	return c.render(status, "review", strings.TrimSpace(entry.Name+" "+entry.Version), page)
}

// waivableFindings returns the findings of at least medium severity that have no waiver yet.
func waivableFindings(findings []reports.Finding) []reports.Finding {
	var waivable []reports.Finding
	for _, finding := range findings {
		if finding.Waiver == nil && finding.Severity.AtLeast(reports.Medium) {
			waivable = append(waivable, finding)
		}
	}
	return waivable
}

func waivedFindings(findings []reports.Finding) []reports.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding reports.Finding) bool {
		return finding.Waiver == nil
	})
}

// snippetsFor returns, for each known client, the configuration that runs a server from this service.
func (s *Service) snippetsFor(name string) []snippet {
	entries := []clientconfig.Entry{{Name: name, Command: []string{"vet", "run", name, "--registry", s.URL}}}
	var snippets []snippet
	for _, clientName := range clientconfig.Names() {
		// Neither step can fail: the client is known, and there is no file to parse.
		client, _ := clientconfig.Named(clientName)
		text, _ := client.Merge(nil, entries)
		snippets = append(snippets, snippet{Client: clientName, File: client.File, Text: string(text)})
	}
	return snippets
}

// takeDecisionForm takes any form of the review page. If the decision is refused, the page is shown again and says why.
func (s *Service) takeDecisionForm(c *call) error {
	entry, err := s.loadReview(c)
	if err != nil {
		return err
	}
	err = s.decideAsPosted(c, entry)
	if err == nil {
		c.redirect(entryPage(entry.ID))
		return nil
	}
	status := statusOf(err)
	if status != http.StatusBadRequest && status != http.StatusConflict {
		return err
	}
	problem, _, _ := strings.Cut(err.Error(), "\n  next:") // that advice is for the command line
	return s.renderReview(c, status, problem)
}

func (s *Service) decideAsPosted(c *call, entry review) error {
	// checkForm has parsed the form already, to find the session's key in it.
	decision, err := entry.decisionOf(c.PostForm)
	if err != nil {
		return err
	}
	_, err = s.decide(c, operations.ReferenceTo(entry.ID), decision)
	return err
}
