package policy

import (
	"slices"
	"time"

	"vet.invalid/vet/reports"
)

// JudgeUpdate is Judge for a report that may have been compared with an approved predecessor.
// Where the predecessor's approval carries over, so do the rights that it was granted.
func (p Policy) JudgeUpdate(report, predecessor *reports.Report) {
	p.Judge(report)
	// One admin can waive, and that must not come to more than one admin's approval.
	if report.Verdict == reports.Pass && p.Approvers > 1 && slices.ContainsFunc(report.Findings, func(f reports.Finding) bool { return f.Waiver != nil }) {
		report.Verdict, report.Reason = reports.Review, "it has waived findings, and policy asks for more than one approver"
	}
	if predecessor == nil || report.Verdict == reports.Reject {
		return
	}
	// Submitting again must not give back a tool that an admin took away.
	report.Permissions.Withheld = predecessor.Permissions.Withheld
	if p.AlwaysReview || !IsHarmless(report) {
		return
	}
	switch {
	case report.Verdict == reports.Pass && report.Digests != predecessor.Digests:
		return
	case report.Digests == predecessor.Digests:
		report.Reason = "it is the very server that was approved, and nothing new was found"
	case p.Updates.ApproveAfter != nil && *p.Updates.ApproveAfter == 0:
		report.Reason = "it adds no right, finding or text for the model, and policy approves such updates"
	default:
		return
	}
	report.Verdict, report.Permissions = reports.Pass, predecessor.Permissions
}

// IsHarmless reports whether a submission adds no risk to its approved predecessor.
func IsHarmless(report *reports.Report) bool {
	// These are found only as the report is stored, after the comparison.
	fromHistory := func(f reports.Finding) bool { return f.Stage == reports.StagePin && f.Severity.AtLeast(reports.High) }
	return report.Verdict != reports.Reject && report.Digests.Surface != "" && report.Changes != nil && !report.Changes.AddsRisk() && !slices.ContainsFunc(report.Findings, fromHistory)
}

// HasWaited reports whether a harmless update that was first seen at some time may now be approved without a person.
func (p Policy) HasWaited(since time.Time) bool {
	return p.Updates.ApproveAfter != nil && !p.AlwaysReview && time.Since(since) >= time.Duration(*p.Updates.ApproveAfter)
}
