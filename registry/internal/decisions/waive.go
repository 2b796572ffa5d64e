package decisions

import (
	"context"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// WaiverRequest asks to set findings aside for a time.
type WaiverRequest struct {
	Which   string // a finding's ID, or a rule for each of its findings
	Reason  string
	Expires time.Time
}

// Waive sets findings aside for an entry's image alone, and returns them.
func (a *Authority) Waive(
	ctx context.Context, actor string, e store.Entry, request WaiverRequest,
) ([]reports.Finding, error) {
	var findings []reports.Finding
	err := a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		var err error
		if findings, err = tx.findingsNamed(now, request.Which); err != nil {
			return err
		}
		for _, finding := range findings {
			if err := tx.waive(ctx, now.entry, finding, request); err != nil {
				return err
			}
		}
		return nil
	})
	return findings, err
}

// findingsNamed returns the findings with an ID or of a rule, from every run of the same server.
func (t transaction) findingsNamed(now standing, which string) ([]reports.Finding, error) {
	var named []reports.Finding
	for _, run := range now.sameCode() {
		report, err := t.Report(run)
		if err != nil && run.ID == now.entry.ID {
			return nil, err
		}
		if err != nil {
			continue // if that bars an approval, it is said then
		}
		for _, finding := range report.Findings {
			if finding.ID == which || finding.Rule == which {
				finding.Waiver = nil
				named = append(named, finding)
			}
		}
	}
	if len(named) == 0 {
		return nil, refusal.Mistakef("%s has no finding %q\n  next: vet show %s",
			now.entry, which, safetext.ShellWords(now.entry.String()))
	}
	return reports.Arrange(named), nil
}

func (t transaction) waive(ctx context.Context, e store.Entry, finding reports.Finding, request WaiverRequest) error {
	if err := t.DeleteWaiverRows(ctx, e.Image, finding.ID); err != nil {
		return err
	}
	detail := map[string]any{
		"image":   e.Image,
		"finding": finding.ID,
		"rule":    finding.Rule,
		"reason":  request.Reason,
		"expires": request.Expires.UTC(),
	}
	_, err := t.record(ctx, audit.Event{Kind: kindWaived, Subject: e.Name, Entry: e.ID, Detail: detail})
	return err
}
