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
	Endorsement = store.Endorsement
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

// Approve signs an entry, unless more people must approve it first. It returns how many more.
func (r *Registry) Approve(ctx context.Context, e Entry, terms Terms) (awaited int, err error) {
	return r.decisions.Approve(ctx, r.actor, e, terms)
}

// Endorsements returns those that wait on an entry.
func (r *Registry) Endorsements(ctx context.Context, e Entry) ([]Endorsement, error) {
	return r.store.Endorsements(ctx, e)
}

// Reject refuses an entry that is not signed.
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

// ApplyWaivers marks the findings that are waived for a report's image.
func (r *Registry) ApplyWaivers(ctx context.Context, report *reports.Report) error {
	return r.store.ApplyWaivers(ctx, report)
}

// ExpiredWaivers returns the IDs of the findings on an entry's image whose waivers have run out.
func (r *Registry) ExpiredWaivers(ctx context.Context, e Entry) ([]string, error) {
	return r.store.ExpiredWaivers(ctx, e.Image)
}
