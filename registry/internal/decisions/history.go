package decisions

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Rules returns the rules whose findings come from the registry's history.
func Rules() []reports.Rule { return []reports.Rule{identityChanged, refusedBefore} }

var identityChanged = reports.Rule{
	ID:       "identity-changed",
	Severity: reports.High,
	Summary:  "The name was approved for another source or owner.",
	Risk: "Users ask for a server by name. Other code under a trusted name would reach them all, " +
		"so it inherits nothing and a person must look.",
	Example: "notes was approved from npm:notes-mcp, and is now submitted from npm:notes-mcp-tools",
	Fix:     "submit it under a name of its own with --name, or have an admin approve the move",
}

var refusedBefore = reports.Rule{
	ID:       "refused-before",
	Severity: reports.High,
	Summary:  "This very image was rejected or revoked before.",
	Risk: "A server that misbehaves only now and then would otherwise be signed on its first quiet run, " +
		"and a revocation could be undone by submitting again.",
	Example: "vet revoke notes, then vet submit ./notes",
	Fix:     "fix the server, or have an admin approve it",
}

// Recall adds to a report the findings and waivers that Submit would, and stores nothing.
func (a *Authority) Recall(ctx context.Context, report *reports.Report) error {
	return addHistory(ctx, a.store.Reader, report, report.Digests.Image)
}

// addHistory adds to a report what earlier decisions say of its name and image, and marks the waived findings.
func addHistory(ctx context.Context, from store.Reader, report *reports.Report, image string) error {
	signed, found, err := from.LastSigned(ctx, report.Name)
	if err != nil {
		return err
	}
	if found {
		report.Findings = append(report.Findings, checkIdentity(signed, report, image)...)
	}
	// A refusal counts under any name and launch until a person approves the image, or a submitter could undo it.
	ruling, found, err := from.LastRuling(ctx, image)
	if err != nil {
		return err
	}
	if found && !ruling.Signed {
		message := fmt.Sprintf("this image was %s before, as %s", ruling.Status, ruling)
		report.Findings = append(report.Findings, refusedBefore.Finding(reports.StagePin, message))
	}
	report.Findings = reports.Arrange(report.Findings)
	return from.ApplyWaivers(ctx, report)
}

// checkIdentity compares a submission with the entry that was signed last under its name.
func checkIdentity(signed store.Entry, report *reports.Report, image string) []reports.Finding {
	var message string
	switch {
	case reports.IsAnotherSource(signed.Source, report.Source, signed.Image == image):
		message = fmt.Sprintf("this name was approved for the source %s, not %s", signed.Source, report.Source)
	case signed.Owner != report.Owner:
		message = fmt.Sprintf("this name was approved for the owner %q, not %q", signed.Owner, report.Owner)
	default:
		return nil
	}
	return []reports.Finding{identityChanged.Finding(reports.StagePin, message)}
}

// Report returns an entry's report with its present status, its waivers, the decisions that people took on it,
// and the rights that they granted.
func (a *Authority) Report(ctx context.Context, e store.Entry) (*reports.Report, error) {
	report, err := a.store.Report(ctx, e)
	if err != nil {
		return nil, err
	}
	report.Status = e.Status
	report.Signed = e.Signed
	err = a.log.Read(ctx, audit.Filter{Entry: e.ID}, func(record audit.Record) error {
		return applyRecord(report, record)
	})
	return report, err
}

// applyRecord brings a report up to date with one of its entry's audit records.
func applyRecord(report *reports.Report, record audit.Record) error {
	if record.Kind != kindWaived && record.Detail["by_policy"] != true {
		reason, _ := record.Detail["reason"].(string)
		report.Decisions = append(report.Decisions, reports.Decision{
			Status: reports.Status(record.Kind),
			By:     record.By,
			At:     record.Time.Format(time.RFC3339),
			Reason: reason,
		})
	}
	granted, isGrant := record.Detail["permissions"]
	if !isGrant {
		return nil
	}
	raw, err := json.Marshal(granted)
	if err != nil {
		return err
	}
	report.Permissions = reports.Permissions{}
	return json.Unmarshal(raw, &report.Permissions)
}
