package decisions

import (
	"context"
	"fmt"
	"slices"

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
	return a.addHistory(ctx, a.store.Reader, report)
}

// addHistory adds to a report what earlier decisions say of its name and image, and marks the waived findings.
func (a *Authority) addHistory(ctx context.Context, from store.Reader, report *reports.Report) error {
	image := report.Digests.Image
	signed, found, err := from.LastSigned(ctx, report.Name)
	if err != nil {
		return err
	}
	if found {
		report.Findings = append(report.Findings, checkIdentity(signed, report, image)...)
	}
	ruling, isRefused, err := refusalOf(ctx, from, report)
	if err != nil {
		return err
	}
	if isRefused {
		message := fmt.Sprintf("this image was %s before, as %s", ruling.Status, ruling)
		report.Findings = append(report.Findings, refusedBefore.Finding(reports.StagePin, message))
	}
	report.Findings = reports.Arrange(report.Findings)
	records, err := a.recordsOfImage(ctx, from, image)
	if err != nil {
		return err
	}
	records.applyWaivers(report)
	return nil
}

// refusalOf returns the entry whose rejection or revocation counts against a submission. One does under any name
// and launch until a person approves the image, or a submitter could undo it. But the rejection of another launch or
// surface says nothing against one that has stayed approved beside it.
func refusalOf(ctx context.Context, from store.Reader, report *reports.Report) (store.Entry, bool, error) {
	ruling, found, err := from.LastRuling(ctx, report.Digests.Image)
	if err != nil || !found || ruling.Signed {
		return store.Entry{}, false, err
	}
	submitted := store.NewEntry{Report: report, Image: report.Digests.Image}.Entry()
	if ruling.Name != submitted.Name || store.IsSameEntry(ruling, submitted) {
		return ruling, true, nil
	}
	approved, err := from.ApprovedUnder(ctx, report.Name)
	isApproved := slices.ContainsFunc(approved, func(e store.Entry) bool { return store.IsSameEntry(e, submitted) })
	return ruling, !isApproved, err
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
