package decisions

import (
	"context"
	"errors"
	"slices"
	"strings"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Terms are what an approval is given on.
type Terms struct {
	Rights    reports.Permissions
	Reason    string
	Approvers int // how many must approve these very rights; one if it is zero
	// Blocking picks out the findings that must have been waived, on this and on any other run of the same image.
	Blocking func([]reports.Finding) []reports.Finding
	// Makers count as one approver with the actor.
	Makers Makers
	// Unattended is set if no admin chose Rights. Whatever an admin has refused under the name is then left out.
	Unattended bool
}

// Approve signs an entry, unless more people must approve it first. It returns how many more.
func (a *Authority) Approve(ctx context.Context, actor string, e store.Entry, terms Terms) (awaited int, err error) {
	if err := a.store.Blobs.CheckImage(e.Image); err != nil {
		return 0, refusal.Errorf("%s cannot be approved: %v\n  next: submit it again", e, err)
	}
	err = a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		var err error
		awaited, err = tx.approve(ctx, now, terms)
		return err
	})
	return awaited, err
}

func (t transaction) approve(ctx context.Context, now standing, terms Terms) (awaited int, err error) {
	report, err := t.approvableReport(ctx, now, terms)
	if err != nil {
		return 0, err
	}
	restrictions, err := t.authority.restrictionsOn(ctx, t.Reader, now.entry.Name)
	if err != nil {
		return 0, err
	}
	if terms.Unattended {
		terms.Rights, _ = restrictions.Apply(terms.Rights)
	} else {
		proposed := *report
		proposed.Permissions, _ = proposedRights(now.entry, report.Permissions, now.records, restrictions)
		restrictions = restrictions.After(&proposed, terms.Rights)
	}
	g := grant{report: report, by: t.actor, reason: terms.Reason, restrictions: restrictions}
	if terms.Approvers > 1 {
		if g.endorsers, err = t.endorse(ctx, now, terms); err != nil {
			return 0, err
		}
		if len(g.endorsers) < terms.Approvers {
			return terms.Approvers - len(g.endorsers), nil
		}
		g.by = strings.Join(g.endorsers, " and ")
	}
	report.Permissions = terms.Rights
	report.Status = reports.Approved
	report.Signed = true
	return 0, t.grantToAll(ctx, now, g)
}

// approvableReport returns the entry's report, unless that or the report of another run of the server bars approval.
func (t transaction) approvableReport(ctx context.Context, now standing, terms Terms) (*reports.Report, error) {
	var own *reports.Report
	for _, run := range now.sameCode() {
		report, err := now.records.report(t.Reader, run)
		var damage *store.DamageError
		hadNothingBlocking := run.ID != now.entry.ID && run.Verdict != reports.Reject
		if errors.As(err, &damage) && hadNothingBlocking {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := checkNothingBlocks(now.entry, run, terms.Blocking(report.Findings)); err != nil {
			return nil, t.authority.withUnsignedWaivers(ctx, t.Reader, now, err)
		}
		if run.ID == now.entry.ID {
			own = report
		}
	}
	if err := checkStarted(now.entry, own); err != nil {
		return nil, err
	}
	return own, nil
}

// grant is an approval that is about to be signed.
type grant struct {
	report       *reports.Report // with the rights that are granted
	by, reason   string
	endorsers    []string
	restrictions policy.Restrictions // on the name, from now on
}

// grantToAll approves an entry, and gives the same rights to its other approved submissions. Otherwise one of those
// would still run with what has just been taken away.
func (t transaction) grantToAll(ctx context.Context, now standing, g grant) error {
	for _, other := range slices.Backward(now.sameServer) {
		if other.Signed && other.ID != now.entry.ID && store.IsSameEntry(other, now.entry) {
			if err := t.grantTo(ctx, other, g, true); err != nil {
				return err
			}
		}
	}
	// To change an old version's rights does not give it the name, unless the version that has it was revoked.
	holder, _, err := t.LastSigned(ctx, now.entry.Name)
	if err != nil {
		return err
	}
	return t.grantTo(ctx, now.entry, g, now.entry.Signed && holder.Signed)
}

func (t transaction) grantTo(ctx context.Context, e store.Entry, g grant, keepsPlace bool) error {
	signatures, err := t.authority.sign(e, g.report, g.by, g.reason)
	if err != nil {
		return err
	}
	detail := map[string]any{"permissions": g.report.Permissions, restrictionsKey: g.restrictions}
	if g.endorsers != nil {
		detail["endorsers"] = g.endorsers
	}
	if keepsPlace {
		detail["keeps_place"] = true
	}
	return t.move(ctx, e, transition{to: reports.Approved, reason: g.reason, signatures: signatures, detail: detail})
}
