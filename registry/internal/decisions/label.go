package decisions

import (
	"context"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Label signs an approval from before labels again, with its first ones. All else in it stays as it was, its approver
// too. A tool that has labels keeps them, since only an admin changes those.
func (a *Authority) Label(ctx context.Context, actor string, e store.Entry, first map[string][]string) error {
	return a.decide(ctx, actor, e, func(tx transaction, now standing) error {
		if err := checkLastDecision(e, now.records.lastStatusOf(e)); err != nil {
			return err
		}
		verified, err := VerifySignatures(ctx, a.keys.TrustedVerifiers(), a.store.Blobs, e)
		if err != nil {
			return err
		}
		approval := verified.Approval()
		report, err := now.records.report(tx.Reader, now.entry)
		if err != nil {
			return err
		}
		report.Status = reports.Approved
		report.Signed = true
		report.Variants = approval.Variants
		report.Permissions = approval.Permissions
		report.Permissions.Labels = labels.ByTool(first).Corrected(approval.Labels)
		if len(report.Permissions.Labels) == len(approval.Labels) {
			return nil
		}
		signatures, err := a.sign(now.entry, report, approval.By, approval.Reason)
		if err != nil {
			return err
		}
		return tx.move(ctx, now.entry, transition{
			to:         reports.Approved,
			reason:     "a re-scan gave its tools their first labels",
			byPolicy:   true,
			signatures: signatures,
			detail:     map[string]any{"permissions": report.Permissions, "keeps_place": true},
		})
	})
}
