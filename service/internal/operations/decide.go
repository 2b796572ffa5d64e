package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	Unwaive   = "unwaive"
)

const defaultWaiverDays = 90

// Decision is what an admin makes of an entry.
//
//nolint:lll // a struct tag cannot be split, and these are the API's descriptions
type Decision struct {
	Action  string    `json:"action" jsonschema:"approve, reject, revoke, revoke-all, waive or unwaive"`
	Reason  string    `json:"reason"`
	Grant   []string  `json:"grant,omitempty" jsonschema:"rights to add to an approval, as KIND=VALUE"`
	Drop    []string  `json:"drop,omitempty" jsonschema:"rights, or tools as tool=NAME, to leave out of an approval"`
	Second  string    `json:"second,omitempty" jsonschema:"the id of another admin's endorsement, whose rights an approval is to start from"`
	Finding string    `json:"finding,omitempty" jsonschema:"the id of the finding to waive or unwaive, or of its rule"`
	Until   time.Time `json:"until,omitzero" jsonschema:"when the grants or the waiver end"`

	Set          []string `json:"set,omitempty" jsonschema:"the company's values for an approval's settings, as SETTING=VALUE"`
	UserSettings []string `json:"user_settings,omitempty" jsonschema:"settings that each user gives, as SETTING or SETTING=PATTERN"`
	Labels       []string `json:"labels,omitempty" jsonschema:"a tool's labels in place of those that it has, as TOOL=LABEL,LABEL or TOOL=none"`

	Ends map[string]time.Time `json:"ends,omitempty" jsonschema:"when single rights of an approval end, by KIND=VALUE; the zero time takes an end away"`

	IfState int64 `json:"if_state,omitempty" jsonschema:"the state in the report that was looked at; the decision is refused if that has moved"`
}

// Decided is an entry after a decision, with what the decision did.
type Decided struct {
	registry.Entry
	Rights  *reports.Permissions `json:"permissions,omitempty"`       // that were approved or endorsed
	Awaited int                  `json:"approvals_awaited,omitempty"` // how many more admins must approve
	Revoked int                  `json:"revoked,omitempty"`           // how many approvals revoke-all withdrew
	Waived  []reports.Finding    `json:"waived,omitempty"`
	Expires time.Time            `json:"expires,omitzero"` // when the waiver ends
	Notes   []string             `json:"notes,omitempty"`  // what the admin may not have meant

	Unwaived []reports.Finding `json:"unwaived,omitempty"`
}

// check says what is wrong with a decision, whichever entry it is about.
func (d Decision) check() error {
	if strings.TrimSpace(d.Reason) == "" {
		return Mistakef("a reason is required, for the audit log\n  next: add --reason TEXT")
	}
	if !d.Until.IsZero() && d.Until.Before(time.Now()) {
		return Mistakef("the end of a grant or a waiver must be in the future")
	}
	return nil
}

// Decide implements Operations.
func (l Local) Decide(ctx context.Context, reference string, decision Decision) (*Decided, error) {
	if err := decision.check(); err != nil {
		return nil, err
	}
	entry, err := l.findFor(ctx, decision.Action, reference)
	if err != nil {
		return nil, err
	}
	decided, err := l.apply(ctx, registry.AsSeen(entry, decision.IfState), decision)
	if err != nil {
		return nil, err
	}
	// The decision is stored by now, so it is reported even if the caller has been interrupted.
	decided.Entry, err = l.Registry.Find(context.WithoutCancel(ctx), ReferenceTo(entry.ID))
	if err != nil {
		return nil, err
	}
	return &decided, nil
}

// ReferenceTo returns the reference that picks the entry with an id.
func ReferenceTo(id int64) string {
	return fmt.Sprint("#", id)
}

// findFor returns the entry that an action is about.
// To a revocation, a bare name means the entry that was signed last. To the others, it means the one submitted last.
func (l Local) findFor(ctx context.Context, action, reference string) (registry.Entry, error) {
	if action == Revoke || action == RevokeAll {
		return l.Registry.FindSigned(ctx, reference)
	}
	return l.Registry.Find(ctx, reference)
}

func (l Local) apply(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	switch decision.Action {
	case Approve:
		return l.approve(ctx, entry, decision)
	case Reject:
		return Decided{}, l.Registry.Reject(ctx, entry, decision.Reason)
	case Revoke:
		return l.revoke(ctx, entry, decision.Reason)
	case RevokeAll:
		return l.revokeAll(ctx, entry, decision)
	case Waive:
		return l.waive(ctx, entry, decision)
	case Unwaive:
		return l.unwaive(ctx, entry, decision)
	}
	return Decided{}, Mistakef("there is no action %q", decision.Action)
}

// revoke withdraws one approval, and notes each other version that is still approved.
func (l Local) revoke(ctx context.Context, entry registry.Entry, reason string) (Decided, error) {
	if err := l.Registry.Revoke(ctx, entry, reason); err != nil {
		return Decided{}, err
	}
	approved, err := l.Registry.Approved(ctx)
	if err != nil {
		return Decided{}, err
	}
	var notes []string
	for _, other := range approved {
		if other.Name == entry.Name {
			notes = append(notes, fmt.Sprintf("%s is still approved; --all revokes every version", other))
		}
	}
	return Decided{Notes: notes}, nil
}

func (l Local) revokeAll(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	if decision.IfState != 0 {
		report, err := l.Registry.Report(ctx, entry)
		if err != nil {
			return Decided{}, err
		}
		if report.State != decision.IfState {
			const moved = "%s has changed since you looked at it\n  next: look at it again with vet show"
			return Decided{}, registry.NewRefusal(fmt.Sprintf(moved, entry))
		}
	}
	revoked, err := l.Registry.RevokeAll(ctx, entry.Name, decision.Reason)
	return Decided{Revoked: len(revoked)}, err
}

// unwaive withdraws waivers, and notes each approval that has gone with them.
func (l Local) unwaive(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	unwaived, revoked, err := l.Registry.Unwaive(ctx, entry, decision.Finding, decision.Reason, l.Policy.Blocking)
	if err != nil {
		return Decided{}, err
	}
	var notes []string
	for _, e := range revoked {
		notes = append(notes, fmt.Sprintf("%s is revoked, since it could be approved only with that waiver", e))
	}
	return Decided{Unwaived: unwaived, Notes: slices.Compact(notes)}, nil
}

func (l Local) waive(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	if err := l.CheckNotOwnSubmission(ctx, entry); err != nil {
		return Decided{}, err
	}
	expires := decision.Until
	if expires.IsZero() {
		expires = time.Now().AddDate(0, 0, defaultWaiverDays).UTC().Truncate(24 * time.Hour)
	}
	waived, err := l.Registry.Waive(ctx, entry, decision.Finding, decision.Reason, expires)
	return Decided{Waived: waived, Expires: expires}, err
}

// CheckNotOwnSubmission refuses, where duties are separated, an actor who is among an entry's submitters,
// or whose token one of them made through the service.
func (l Local) CheckNotOwnSubmission(ctx context.Context, entry registry.Entry) error {
	if !l.SeparateDuties {
		return nil
	}
	submitters, err := l.Registry.Submitters(ctx, entry)
	if err != nil {
		return err
	}
	for _, submitter := range submitters {
		isSubmitter := func(name string) bool { return strings.EqualFold(name, submitter) }
		if isSubmitter(l.Registry.Actor()) {
			return registry.NewRefusal(fmt.Sprintf("you submitted %s, so another admin must decide on it", entry))
		}
		if slices.ContainsFunc(l.Caller.Makers.Through, isSubmitter) {
			const madeToken = "%s submitted %s and made your token, so another admin must decide on it"
			return registry.NewRefusal(fmt.Sprintf(madeToken, submitter, entry))
		}
	}
	return nil
}
