package registry

import (
	"context"
	"time"

	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

type (
	// Submission is a vetted server and its evidence.
	Submission = decisions.Submission
	// Terms are what an approval is given on.
	Terms = decisions.Terms
	// Endorsement is an approval that waits for others to agree with it.
	Endorsement = decisions.Endorsement
	// Makers are those who could act as an approver, since they have seen the approver's token.
	Makers = decisions.Makers
)

// Rules returns the rules whose findings come from the registry's history.
func Rules() []reports.Rule { return decisions.Rules() }

// Add stores a submission and, if it passes, signs it. judge is called to give the verdict once the report has what
// the registry knows of its name and image. Nothing else can change the registry between that and the signing.
// judge must leave the name, version, source, owner and launch as they are.
func (r *Registry) Add(ctx context.Context, s Submission, judge func(*reports.Report)) (id int64, err error) {
	return r.decisions.Submit(ctx, r.actor, s, judge)
}

// Recall adds to a report the findings and waivers that Add would, and stores nothing.
func (r *Registry) Recall(ctx context.Context, report *reports.Report) error {
	return r.decisions.Recall(ctx, report)
}

// AsSeen returns an entry on which a decision is refused unless it is still in some state, as its Report gave it.
// A state of 0 is any.
func AsSeen(e Entry, state int64) Entry {
	refs := store.RefsOf(e)
	refs.Seen = state
	return store.WithRefs(e, refs)
}

// Approve signs an entry, unless more people must approve it first. It returns how many more.
func (r *Registry) Approve(ctx context.Context, e Entry, terms Terms) (awaited int, err error) {
	return r.decisions.Approve(ctx, r.actor, e, terms)
}

// Label gives the tools of an approval from before labels their first ones, and signs that.
func (r *Registry) Label(ctx context.Context, e Entry, first map[string][]string) error {
	return r.decisions.Label(ctx, r.actor, e, first)
}

// Endorsements returns those that wait on an entry.
func (r *Registry) Endorsements(ctx context.Context, e Entry) ([]Endorsement, error) {
	return r.decisions.Endorsements(ctx, e)
}

// Reject refuses an entry that is not signed, and each earlier submission of its image and name that is still held.
func (r *Registry) Reject(ctx context.Context, e Entry, reason string) error {
	return r.decisions.Reject(ctx, r.actor, e, reason)
}

// Revoke withdraws every approval of an entry's image under its name.
func (r *Registry) Revoke(ctx context.Context, e Entry, reason string) error {
	return r.decisions.Revoke(ctx, r.actor, e, reason)
}

// RevokeAll withdraws every approval under a name, and returns the entries.
func (r *Registry) RevokeAll(ctx context.Context, name, reason string) (revoked []Entry, err error) {
	return r.decisions.RevokeAll(ctx, r.actor, name, reason)
}

// Waive sets aside, for an entry's image alone, the finding with an ID, or each finding of a rule.
func (r *Registry) Waive(
	ctx context.Context, e Entry, which, reason string, expires time.Time,
) (waived []reports.Finding, err error) {
	return r.decisions.Waive(ctx, r.actor, e, decisions.WaiverRequest{Which: which, Reason: reason, Expires: expires})
}

// Unwaive withdraws the waiver of the finding with an ID, or of each finding of a rule. If blocking picks one of
// them out, it also revokes the approvals of that image, and returns those.
func (r *Registry) Unwaive(
	ctx context.Context, e Entry, which, reason string, blocking func([]reports.Finding) []reports.Finding,
) (unwaived []reports.Finding, revoked []Entry, err error) {
	request := decisions.Unwaiving{Which: which, Reason: reason, Blocking: blocking}
	done, err := r.decisions.Unwaive(ctx, r.actor, e, request)
	return done.Findings, done.Revoked, err
}

// ApplyWaivers marks the findings that are waived for a report's image.
func (r *Registry) ApplyWaivers(ctx context.Context, report *reports.Report) error {
	return r.decisions.ApplyWaivers(ctx, report)
}

// ExpiredWaivers returns the IDs of the findings on an entry's image whose waivers have run out.
func (r *Registry) ExpiredWaivers(ctx context.Context, e Entry) ([]string, error) {
	return r.decisions.ExpiredWaivers(ctx, e.Image)
}
