package decisions

import (
	"context"
	"fmt"
	"maps"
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
		if done.Revoked, err = tx.restingOn(ctx, now, done.Findings, request); err != nil {
			return err
		}
		return tx.revoke(ctx, done.Revoked, "a waiver was withdrawn: "+request.Reason)
	})
	return done, err
}

// restingOn returns the approvals of the image, under any name and launch, that could not have been given beside
// some findings: any if one blocks, and policy's own for any finding, since a person would have had to look.
func (t transaction) restingOn(
	ctx context.Context, now standing, findings []reports.Finding, request Unwaiving,
) ([]store.Entry, error) {
	lastApproval := map[int64]audit.Record{}
	for _, record := range now.records {
		if isApproval(record) {
			lastApproval[record.Entry] = record
		}
	}
	var resting []store.Entry
	for _, id := range slices.Sorted(maps.Keys(lastApproval)) {
		e, err := t.Find(ctx, fmt.Sprint("#", id))
		if err != nil {
			return nil, err
		}
		own := t.amongFindingsOf(e, findings)
		isSameCode := slices.ContainsFunc(now.sameCode(), func(other store.Entry) bool { return other.ID == id })
		wasBlocked := len(request.Blocking(own)) > 0 || isSameCode && len(request.Blocking(findings)) > 0
		passedByWaiver := lastApproval[id].Detail["by_policy"] == true && slices.ContainsFunc(own, needsPerson)
		if e.Signed && (wasBlocked || passedByWaiver) {
			resting = append(resting, e)
		}
	}
	return resting, nil
}

func needsPerson(finding reports.Finding) bool { return finding.Severity.AtLeast(reports.Medium) }

// amongFindingsOf returns those of some findings that an entry has. If its report is damaged, that is all.
func (t transaction) amongFindingsOf(e store.Entry, findings []reports.Finding) []reports.Finding {
	report, err := t.Report(e)
	if err != nil {
		return findings
	}
	return slices.DeleteFunc(slices.Clone(findings), func(finding reports.Finding) bool {
		return !slices.ContainsFunc(report.Findings, func(own reports.Finding) bool { return own.ID == finding.ID })
	})
}

// waivedFindings returns the findings with an ID or of a rule that have a waiver, signed or not.
func (t transaction) waivedFindings(ctx context.Context, now standing, which string) ([]reports.Finding, error) {
	rows, err := t.WaiverRows(ctx, now.entry.Image)
	if err != nil {
		return nil, err
	}
	waivers := now.records.waivers()
	hasWaiver := func(id string) bool {
		return waivers[id] != nil || slices.ContainsFunc(rows, func(row store.WaiverRow) bool {
			return row.Finding == id
		})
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
