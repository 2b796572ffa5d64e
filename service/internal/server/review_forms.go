package server

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wording"
)

// The actions of the review page that decide nothing.
const (
	actionPreview = "preview"
	actionTry     = "try"
)

// outcome is what came of a form that was sent, if the page is shown again.
type outcome struct {
	Terms    []string // that an approval would sign
	Warnings []string // which the admin must confirm first
	// Confirmation stands for these very terms and warnings. The admin's tick sends it back.
	Confirmation string
	Trial        *trialOutcome

	credentials []string // that those terms name
}

func outcomeOf(preview operations.Preview) outcome {
	came := outcome{
		Terms:       wording.Terms(preview.Report.Launch, preview.Rights),
		Warnings:    notesOfWeight(preview.Notes, operations.Grave),
		credentials: preview.Rights.Env,
	}
	came.Confirmation = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q", came.Terms, came.Warnings)))
	return came
}

func notesOfWeight(notes []operations.Note, weight operations.Weight) []string {
	var texts []string
	for _, note := range notes {
		if note.Weight == weight {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

// takeDecisionForm takes any form of the review page. Unless a decision is taken, the page is shown again as it was
// filled in, and says why.
func (s *Service) takeDecisionForm(c *call) error {
	entry, err := s.loadReview(c)
	if err != nil {
		return err
	}
	came, notices, err := s.act(c, entry)
	status, isUsers := c.noteProblem(err)
	switch {
	case isUsers:
		return s.renderReview(c, status, entry, came)
	case err != nil:
		return err
	case notices == nil:
		return s.renderReview(c, http.StatusOK, entry, came)
	}
	return s.redirectWith(c, entryPage(entry.ID), flash.Flash{Notices: notices})
}

// act does what a form asks. If that is a decision, and it is taken, it returns what to tell the admin.
func (s *Service) act(c *call, entry review) (came outcome, notices []string, err error) {
	// checkForm has parsed the form already, to find the session's key in it.
	posted := c.PostForm
	if posted.Has("state") && posted.Get("state") != strconv.FormatInt(entry.Report.State, 10) {
		return came, nil, registry.NewRefusal("it was decided on while this page was open; look at it again")
	}
	action := posted.Get("action")
	if action != operations.Approve && action != actionPreview && action != actionTry {
		notices, err = s.decideOtherwise(c, entry, action)
		return came, notices, err
	}
	decision, own, err := entry.Form.Decision(posted)
	if err != nil {
		return came, nil, err
	}
	preview, err := s.as(c.User).Preview(c.Context(), entry.Entry, decision)
	if err != nil {
		return came, nil, err
	}
	came = outcomeOf(preview)
	isUnconfirmed := len(came.Warnings) > 0 && posted.Get("confirmed") != came.Confirmation
	switch {
	case action == actionTry:
		came.Trial, err = s.try(c, entry, preview, own)
	case action == operations.Approve && isUnconfirmed:
		err = registry.NewRefusal("nothing is signed yet; mend what is warned of below, or confirm it")
	case action == operations.Approve:
		notices, err = s.approve(c, entry, decision, preview)
	}
	return came, notices, err
}

func (s *Service) approve(
	c *call, entry review, decision operations.Decision, preview operations.Preview,
) ([]string, error) {
	decision.Reason = c.PostFormValue("reason")
	decision.IfState = entry.Report.State
	decided, err := s.decide(c, operations.ReferenceTo(entry.ID), decision)
	if err != nil {
		return nil, err
	}
	notice := "Approved and signed."
	if decided.Awaited > 0 {
		const counted = "Your approval is recorded: %d of %d. It is signed once enough admins approve the same rights."
		notice = fmt.Sprintf(counted, s.Policy.Approvers-decided.Awaited, s.Policy.Approvers)
	}
	return append([]string{notice}, notesOfWeight(preview.Notes, operations.Notable)...), nil
}

// noticeOf says what each of the other decisions did.
var noticeOf = map[string]string{
	operations.Reject:    "Rejected.",
	operations.Revoke:    "Revoked. It stops within seconds wherever it runs.",
	operations.RevokeAll: "Every version is revoked, and stops within seconds wherever it runs.",
	operations.Waive:     "The finding is waived.",
	operations.Unwaive:   "The waiver is withdrawn.",
}

func (s *Service) decideOtherwise(c *call, entry review, action string) ([]string, error) {
	decision := operations.Decision{
		Action:  action,
		Reason:  c.PostFormValue("reason"),
		Finding: c.PostFormValue("finding"),
		IfState: entry.Report.State,
	}
	var err error
	if action == operations.Waive {
		if decision.Until, err = operations.ParseTime(c.PostFormValue("until")); err != nil {
			return nil, err
		}
	}
	decided, err := s.decide(c, operations.ReferenceTo(entry.ID), decision)
	if err != nil {
		return nil, err
	}
	return append([]string{noticeOf[action]}, decided.Notes...), nil
}
