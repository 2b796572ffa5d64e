package operations

import (
	"context"
	"fmt"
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
)

const defaultWaiverDays = 90

// Decision is what an admin makes of an entry.
//
//nolint:lll // a struct tag cannot be split, and these are the API's descriptions
type Decision struct {
	Action  string    `json:"action" jsonschema:"approve, reject, revoke, revoke-all or waive"`
	Reason  string    `json:"reason"`
	Grant   []string  `json:"grant,omitempty" jsonschema:"rights to add to an approval, as KIND=VALUE"`
	Drop    []string  `json:"drop,omitempty" jsonschema:"rights, or tools as tool=NAME, to leave out of an approval"`
	Second  string    `json:"second,omitempty" jsonschema:"the id of another admin's endorsement, whose rights an approval is to start from"`
	Finding string    `json:"finding,omitempty" jsonschema:"the id of the finding to waive, or of its rule"`
	Until   time.Time `json:"until,omitzero" jsonschema:"when the grants or the waiver end"`

	Set          []string `json:"set,omitempty" jsonschema:"the company's values for an approval's settings, as SETTING=VALUE"`
	UserSettings []string `json:"user_settings,omitempty" jsonschema:"settings that each user gives, as SETTING or SETTING=PATTERN"`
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
	decided, err := l.apply(ctx, entry, decision)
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
		revoked, err := l.Registry.RevokeAll(ctx, entry.Name, decision.Reason)
		return Decided{Revoked: len(revoked)}, err
	case Waive:
		return l.waive(ctx, entry, decision)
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

func (l Local) waive(ctx context.Context, entry registry.Entry, decision Decision) (Decided, error) {
	if err := l.checkNotOwnSubmission(ctx, entry); err != nil {
		return Decided{}, err
	}
	expires := decision.Until
	if expires.IsZero() {
		expires = time.Now().AddDate(0, 0, defaultWaiverDays).UTC().Truncate(24 * time.Hour)
	}
	waived, err := l.Registry.Waive(ctx, entry, decision.Finding, decision.Reason, expires)
	return Decided{Waived: waived, Expires: expires}, err
}

// checkNotOwnSubmission refuses an actor who is among an entry's submitters, where duties are separated.
func (l Local) checkNotOwnSubmission(ctx context.Context, entry registry.Entry) error {
	submitters, err := l.Registry.Submitters(ctx, entry)
	if err != nil {
		return err
	}
	for _, submitter := range submitters {
		if l.SeparateDuties && strings.EqualFold(submitter, l.Registry.Actor()) {
			return registry.NewRefusal(fmt.Sprintf("you submitted %s, so another admin must decide on it", entry))
		}
	}
	return nil
}
