package decisions

import (
	"context"
	"strings"

	"vet.invalid/vet/registry/internal/audit"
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
	approvedBy := t.actor
	detail := map[string]any{"permissions": terms.Rights}
	if terms.Approvers > 1 {
		endorsers, err := t.endorse(ctx, now.entry, terms)
		if err != nil {
			return 0, err
		}
		if len(endorsers) < terms.Approvers {
			return terms.Approvers - len(endorsers), nil
		}
		approvedBy = strings.Join(endorsers, " and ")
		detail["endorsers"] = endorsers
	}
	report.Permissions = terms.Rights
	report.Status = reports.Approved
	report.Signed = true
	signatures, err := t.authority.sign(now.entry, report, approvedBy, terms.Reason)
	if err != nil {
		return 0, err
	}
	change := transition{to: reports.Approved, reason: terms.Reason, signatures: signatures, detail: detail}
	return 0, t.move(ctx, now.entry, change)
}

// approvableReport returns the entry's report, unless that or the report of another run of the server bars approval.
func (t transaction) approvableReport(ctx context.Context, now standing, terms Terms) (*reports.Report, error) {
	var own *reports.Report
	for _, run := range now.sameServer {
		report, err := t.Report(ctx, run)
		if err != nil {
			return nil, err
		}
		if err := checkNothingBlocks(now.entry, run, terms.Blocking(report.Findings)); err != nil {
			return nil, err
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

// endorse records the actor's approval, and returns all who have approved the very same rights.
func (t transaction) endorse(ctx context.Context, e store.Entry, terms Terms) ([]string, error) {
	if err := t.PutEndorsement(ctx, e, t.actor, terms.Rights); err != nil {
		return nil, err
	}
	// The event names no entry, since an entry's own records are read as changes of its status and its rights.
	detail := map[string]any{"image": e.Image, "reason": terms.Reason, "permissions": terms.Rights}
	if _, err := t.record(ctx, audit.Event{Kind: "endorsed", Subject: e.Name, Detail: detail}); err != nil {
		return nil, err
	}
	return t.Endorsers(ctx, e, terms.Rights)
}
