package decisions

import (
	"context"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Unwaiving asks to withdraw waivers.
type Unwaiving struct {
	Which  string // a finding's ID, or a rule for each of its findings
	Reason string
	// Blocking picks out the findings that no approval may stand beside.
	Blocking func([]reports.Finding) []reports.Finding
}

// Unwaived is what an Unwaiving did.
type Unwaived struct {
	Findings []reports.Finding
	Revoked  []store.Entry // the approvals that could not have been given without those waivers
}

// Unwaive withdraws waivers from an entry's image, and revokes each approval of it that rested on them.
func (a *Authority) Unwaive(ctx context.Context, actor string, e store.Entry, request Unwaiving) (Unwaived, error) {
	var done Unwaived
	err := a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		var err error
		if done.Findings, err = tx.waivedFindings(ctx, now, request.Which); err != nil {
			return err
		}
		for _, finding := range done.Findings {
			if err := tx.unwaive(ctx, now.entry, finding, request.Reason); err != nil {
				return err
			}
		}
		if len(request.Blocking(done.Findings)) == 0 {
			return nil
		}
		done.Revoked = slices.DeleteFunc(now.sameCode(), func(other store.Entry) bool { return !other.Signed })
		return tx.revoke(ctx, done.Revoked, "a waiver was withdrawn: "+request.Reason)
	})
	return done, err
}

// waivedFindings returns the findings with an ID or of a rule that have a waiver, signed or not.
func (t transaction) waivedFindings(ctx context.Context, now standing, which string) ([]reports.Finding, error) {
	rows, err := t.WaiverRows(ctx, now.entry.Image)
	if err != nil {
		return nil, err
	}
	waivers := now.records.waivers()
	hasWaiver := func(id string) bool {
		return waivers[id] != nil || slices.ContainsFunc(rows, func(row store.WaiverRow) bool { return row.Finding == id })
	}
	named, err := t.findingsNamed(now, which)
	if err != nil && hasWaiver(which) {
		return []reports.Finding{{ID: which}}, nil // a row may name anything
	}
	if err != nil {
		return nil, err
	}
	named = slices.DeleteFunc(named, func(finding reports.Finding) bool { return !hasWaiver(finding.ID) })
	if len(named) == 0 {
		return nil, refusal.Mistakef("%s has no waiver of %q\n  next: vet show %s",
			now.entry, which, safetext.ShellWords(now.entry.String()))
	}
	return named, nil
}

func (t transaction) unwaive(ctx context.Context, e store.Entry, finding reports.Finding, reason string) error {
	if err := t.DeleteWaiverRows(ctx, e.Image, finding.ID); err != nil {
		return err
	}
	detail := map[string]any{"image": e.Image, "finding": finding.ID, "rule": finding.Rule, "reason": reason}
	_, err := t.record(ctx, audit.Event{Kind: kindUnwaived, Subject: e.Name, Entry: e.ID, Detail: detail})
	return err
}
