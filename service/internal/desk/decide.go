package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// The actions of a Decision.
const (
	Approve   = "approve"
	Reject    = "reject"
	Revoke    = "revoke"
	RevokeAll = "revoke-all"
	Waive     = "waive"
)

// Decision is what an admin makes of an entry.
type Decision struct {
	Action  string    `json:"action" jsonschema:"approve, reject, revoke, revoke-all or waive"`
	Reason  string    `json:"reason"`
	Grant   []string  `json:"grant,omitempty" jsonschema:"rights to add to an approval, as KIND=VALUE"`
	Drop    []string  `json:"drop,omitempty" jsonschema:"rights, or tools as tool=NAME, to leave out of an approval"`
	Second  string    `json:"second,omitempty" jsonschema:"the id of another admin's endorsement, whose rights an approval is to start from"`
	Finding string    `json:"finding,omitempty" jsonschema:"the id of the finding to waive, or of its rule"`
	Until   time.Time `json:"until,omitzero" jsonschema:"when the grants or the waiver end"`
}

// Decided is the entry after a decision.
type Decided struct {
	registry.Entry
	Rights  *reports.Permissions `json:"permissions,omitempty"`
	Awaited int                  `json:"approvals_awaited,omitempty"`
	Revoked int                  `json:"revoked,omitempty"`
	Waived  []reports.Finding    `json:"waived,omitempty"`
	Expires time.Time            `json:"expires,omitzero"`
	Notes   []string             `json:"notes,omitempty"` // what the admin may not have meant
}

// Decide implements Desk.
func (d Local) Decide(ctx context.Context, reference string, decision Decision) (*Decided, error) {
	r := d.Registry
	find := r.Find
	switch {
	case strings.TrimSpace(decision.Reason) == "":
		return nil, Mistake{Reason: errors.New("a reason is required, for the audit log\n  next: add --reason TEXT")}
	case !decision.Until.IsZero() && decision.Until.Before(time.Now()):
		return nil, Mistake{Reason: errors.New("the end of a grant or a waiver must be in the future")}
	case decision.Action == Revoke || decision.Action == RevokeAll:
		find = r.FindSigned
	}
	entry, err := find(ctx, reference)
	if err != nil {
		return nil, err
	}
	decided := &Decided{}
	switch decision.Action {
	case Approve:
		err = d.approve(ctx, entry, decision, decided)
	case Reject:
		err = r.Reject(ctx, entry, decision.Reason)
	case Revoke:
		if err = r.Revoke(ctx, entry, decision.Reason); err == nil {
			decided.Notes, err = d.stillApproved(ctx, entry.Name)
		}
	case RevokeAll:
		var revoked []registry.Entry
		revoked, err = r.RevokeAll(ctx, entry.Name, decision.Reason)
		decided.Revoked = len(revoked)
	case Waive:
		if decided.Expires = decision.Until; decided.Expires.IsZero() {
			decided.Expires = time.Now().AddDate(0, 0, 90).UTC().Truncate(24 * time.Hour)
		}
		if err = d.checkOtherPerson(ctx, entry); err == nil {
			decided.Waived, err = r.Waive(ctx, entry, decision.Finding, decision.Reason, decided.Expires)
		}
	default:
		err = Mistake{Reason: fmt.Errorf("there is no action %q", decision.Action)}
	}
	if err != nil {
		return nil, err
	}
	decided.Entry, err = r.Find(context.WithoutCancel(ctx), fmt.Sprint("#", entry.ID))
	return decided, err
}

func (d Local) checkOtherPerson(ctx context.Context, entry registry.Entry) error {
	submitters, err := d.Registry.Submitters(ctx, entry)
	if d.Shared && slices.ContainsFunc(submitters, func(submitter string) bool { return strings.EqualFold(submitter, d.Registry.Actor()) }) {
		return registry.NewRefusal(fmt.Sprintf("you submitted %s, so another admin must decide on it", entry))
	}
	return err
}

func (d Local) approve(ctx context.Context, entry registry.Entry, decision Decision, decided *Decided) error {
	if err := d.checkOtherPerson(ctx, entry); err != nil {
		return err
	}
	report, err := d.Registry.Report(ctx, entry)
	if err != nil {
		return err
	}
	rights, err := d.Proposed(ctx, entry, report, decision.Second)
	if err != nil {
		return err
	}
	amendment := policy.Amendment{Grant: decision.Grant, Drop: decision.Drop, Until: decision.Until}
	for _, tool := range surface.Tools(report.Surface) {
		amendment.Tools = append(amendment.Tools, tool.Name)
	}
	if rights, err = amendment.Apply(rights, string(d.Home)); err != nil {
		return Mistake{Reason: err}
	}
	decided.Rights, decided.Notes = &rights, surprises(report, rights)
	decided.Awaited, err = d.Registry.Approve(ctx, entry, registry.Terms{Rights: rights, Reason: decision.Reason, Approvers: d.Policy.Approvers, Blocking: d.Policy.Blocking})
	return err
}

func surprises(report *reports.Report, rights reports.Permissions) (notes []string) {
	if last := len(report.Decisions) - 1; last >= 0 && report.Status != reports.Approved && report.Decisions[last].Status == report.Status {
		notes = append(notes, fmt.Sprintf("this undoes a decision: it was %s by %s: %s", report.Status, report.Decisions[last].By, report.Decisions[last].Reason))
	}
	for _, name := range rights.Env {
		if len(rights.Places[name]) > 0 && len(rights.Credentials[name]) == 0 {
			notes = append(notes, fmt.Sprintf("%s goes to no host now; to send it, approve again with --grant env=%[1]s@HOST", name))
		}
	}
	return notes
}

func (d Local) stillApproved(ctx context.Context, name string) (notes []string, err error) {
	approved, err := d.Registry.Approved(ctx)
	for _, other := range approved {
		if other.Name == name {
			notes = append(notes, fmt.Sprintf("%s is still approved; --all revokes every version", other))
		}
	}
	return notes, err
}

// Proposed returns the rights that an approval starts from: the report's, or those of the endorsement that it seconds.
func (d Local) Proposed(ctx context.Context, entry registry.Entry, report *reports.Report, second string) (reports.Permissions, error) {
	if second == "" {
		return report.Permissions, nil
	}
	endorsed, err := d.Registry.Endorsements(ctx, entry)
	if at := slices.IndexFunc(endorsed, func(e registry.Endorsement) bool { return e.ID == second }); at >= 0 {
		return endorsed[at].Rights, err
	}
	return reports.Permissions{}, cmp.Or(err, registry.NewRefusal(fmt.Sprintf("%s has no endorsement %q; it may have been changed since\n  next: vet show %[1]s", entry, second)))
}

// RightsInWords says all that an approval would allow.
func RightsInWords(rights reports.Permissions) string {
	words := policy.Spelt(rights)
	for _, name := range slices.Sorted(maps.Keys(rights.Credentials)) {
		words = append(words, name+" to "+strings.Join(rights.Credentials[name], " and "))
	}
	for _, tool := range rights.Withheld {
		words = append(words, "not the tool "+tool)
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}
