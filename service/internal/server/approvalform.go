package server

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// approvalForm is the checkboxes with which an admin narrows an approval on the review page.
type approvalForm struct {
	Rights []checkbox
	Tools  []checkbox
	Labels []labelRow
	// Basis is a digest of what is proposed. It is sent back with the form,
	// so that the ticks are never applied to other rights than the admin saw.
	Basis string
	// State is the entry's, and goes back with every form of the page, so that no old page decides anything.
	State int64

	seconded string // the id of the endorsement whose rights are proposed, if any
}

// checkbox is a right or a tool that an approval may keep.
type checkbox struct {
	Number      int // what the browser sends if it is ticked
	Kind, Value string
	Kept        bool
	WasRefused  bool // by an admin, to this or an earlier submission
}

// newApprovalForm has a box for each right and each tool. Those that are refused or withheld are not ticked.
func newApprovalForm(proposed reports.Permissions, report *reports.Report, seconded string) approvalForm {
	form := approvalForm{State: report.State, seconded: seconded}
	for i, right := range policy.FormatRights(proposed) {
		kind, value, _ := strings.Cut(right, "=")
		form.Rights = append(form.Rights, checkbox{Number: i, Kind: kind, Value: value, Kept: true})
	}
	for _, right := range report.Refused {
		if !slices.Contains(policy.FormatRights(proposed), right) {
			kind, value, _ := strings.Cut(right, "=")
			form.Rights = append(form.Rights, checkbox{Number: len(form.Rights), Kind: kind, Value: value,
				WasRefused: true})
		}
	}
	for i, tool := range surface.AllTools(report.Surface, report.Variants) {
		form.Tools = append(form.Tools, checkbox{
			Number: len(form.Rights) + i,
			Kind:   "tool",
			Value:  tool.Name,
			Kept:   !slices.Contains(proposed.Withheld, tool.Name),
		})
	}
	form.Labels = newLabelRows(proposed, report)
	form.Basis = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, proposed, form.Rights, form.Tools, form.State)))
	return form
}

func (b checkbox) isTickedIn(posted url.Values) bool {
	return slices.Contains(posted["keep"], strconv.Itoa(b.Number))
}

// decisionOf reads the decision out of any form of the review page.
func (f approvalForm) decisionOf(posted url.Values) (operations.Decision, error) {
	decision := operations.Decision{
		Action:  posted.Get("action"),
		Reason:  posted.Get("reason"),
		Finding: posted.Get("finding"),
		Second:  f.seconded,
		IfState: f.State,
	}
	if posted.Has("state") && posted.Get("state") != strconv.FormatInt(f.State, 10) {
		return decision, registry.NewRefusal("it was decided on while this page was open; look at it again")
	}
	if decision.Action == operations.Approve {
		if posted.Get("basis") != f.Basis {
			return decision, operations.Mistakef("its rights were changed while this page was open; look at them again")
		}
		decision.Grant, decision.Drop = f.amendments(posted)
		decision.Labels = f.corrections(posted)
	}
	until, err := operations.ParseTime(posted.Get("until"))
	decision.Until = until
	return decision, err
}

// amendments returns how the posted form differs from what was proposed, each difference as KIND=VALUE.
func (f approvalForm) amendments(posted url.Values) (grant, drop []string) {
	isLineBreak := func(r rune) bool { return r == '\n' || r == '\r' }
	for _, line := range strings.FieldsFunc(posted.Get("grant"), isLineBreak) {
		grant = append(grant, strings.TrimSpace(line))
	}
	for _, box := range slices.Concat(f.Rights, f.Tools) {
		ticked := box.isTickedIn(posted)
		switch {
		case box.Kept && !ticked:
			drop = append(drop, box.Kind+"="+box.Value)
		case !box.Kept && ticked:
			grant = append(grant, box.Kind+"="+box.Value)
		}
	}
	return grant, drop
}

// restoreTicks sets the boxes as they were in an approval that was refused, if that was of the same proposal.
func (f *approvalForm) restoreTicks(posted url.Values) {
	if posted.Get("action") != operations.Approve || posted.Get("basis") != f.Basis {
		return
	}
	for i, box := range f.Rights {
		f.Rights[i].Kept = box.isTickedIn(posted)
	}
	for i, box := range f.Tools {
		f.Tools[i].Kept = box.isTickedIn(posted)
	}
	for i, row := range f.Labels {
		f.Labels[i].Given = row.tickedIn(posted)
	}
}
