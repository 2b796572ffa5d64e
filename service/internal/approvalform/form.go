// Package approvalform is the form with which an admin shapes an approval on the review page: what it starts from,
// and what decision its fields amount to. It reads and stores nothing.
//
// A field is named by its row's number, and never by a server's text.
package approvalform

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// Proposal is what an approval starts from.
type Proposal struct {
	Report      *reports.Report
	Rights      reports.Permissions
	Endorsement string                  // the id of the one whose rights those are, if any
	Before      *operations.Predecessor // nil unless it is an update
}

// Form holds a row for each right, setting and tool.
type Form struct {
	Rights   []Right
	Settings []Setting
	Tools    []Tool
	// Gone words the rights that the predecessor has, and that this version does not ask for.
	Gone []string
	// Basis is a digest of the rows. It is sent back with the form,
	// so that the ticks are never applied to other rights than the admin saw.
	Basis string

	endorsement string
}

// New returns the form as an admin first sees it.
func New(proposal Proposal) Form {
	f := Form{Rights: rightsOf(proposal), Settings: settingsOf(proposal), endorsement: proposal.Endorsement}
	f.Tools = toolsOf(proposal, len(f.Rights))
	f.Gone = goneSince(proposal.Before, f.Rights)
	shown, _ := json.Marshal([]any{proposal.Rights, f}) // plain data cannot fail to encode
	f.Basis = fmt.Sprintf("%.12x", sha256.Sum256(shown))
	return f
}

// Fits reports whether some fields were typed into these very rows.
func (f Form) Fits(typed url.Values) bool { return typed.Get("basis") == f.Basis }

// Restore puts back what was typed into the rows, if it fits them.
func (f *Form) Restore(typed url.Values) {
	if !f.Fits(typed) {
		return
	}
	for i := range f.Rights {
		f.Rights[i].restore(typed)
	}
	for i := range f.Settings {
		f.Settings[i].restore(typed)
	}
	for i := range f.Tools {
		f.Tools[i].restore(typed)
	}
}

// Decision returns the approval that some fields amount to. It has no reason yet.
// own holds the values that were typed for settings which are left to each user; only a trial call takes those.
func (f Form) Decision(typed url.Values) (decision operations.Decision, own []string, err error) {
	if !f.Fits(typed) {
		const changed = "its rights were changed while this page was open; look at them again"
		return decision, nil, operations.Mistakef(changed)
	}
	f = f.clone()
	f.Restore(typed)
	decision = operations.Decision{Action: operations.Approve, Second: f.endorsement}
	if err := addRights(&decision, f.Rights, typed); err != nil {
		return decision, nil, err
	}
	for _, setting := range f.Settings {
		setting.addTo(&decision)
		if setting.PerUser && setting.isChanged() && setting.Typed != "" {
			own = append(own, setting.Name+"="+setting.Typed)
		}
	}
	for _, tool := range f.Tools {
		tool.addTo(&decision)
	}
	return decision, own, nil
}

func (f Form) clone() Form {
	f.Rights = slices.Clone(f.Rights)
	f.Settings = slices.Clone(f.Settings)
	f.Tools = slices.Clone(f.Tools)
	return f
}

// HasEndDate reports whether a right has one.
func (f Form) HasEndDate() bool {
	return slices.ContainsFunc(f.Rights, func(right Right) bool { return right.Ends != "" })
}
