package policy

import (
	"slices"
	"time"

	"vet.invalid/vet/reports"
)

// Circumstances are what bears on a submission's verdict besides its report.
type Circumstances struct {
	// Predecessor is the report of the approved entry of the same name, with the rights that it was granted.
	Predecessor *reports.Report
	// FromRescan is set if a re-scan found the server upstream, and no one submitted it.
	FromRescan bool
	// FromReader is set if it was asked for by someone who may not submit.
	FromReader bool
	// RefusedForLock is set if the submission is turned away because its vet.lock does not describe it.
	RefusedForLock bool
}

// JudgeSubmission sets the verdict that the registry acts on. It starts from Judge, which looks at the report alone.
func (p Policy) JudgeSubmission(report *reports.Report, c Circumstances) {
	p.Judge(report)
	// One admin can waive a finding, and that must not amount to the approval of several.
	if report.Verdict == reports.Pass && p.Approvers > 1 && hasWaiver(report) {
		report.Verdict = reports.Review
		report.Reason = "it has waived findings, and policy asks for more than one approver"
	}
	if c.Predecessor != nil && report.Verdict != reports.Reject {
		p.judgeUpdate(report, c.Predecessor)
	}
	// Neither a waiver nor a predecessor's approval stands in for provenance that is required.
	if report.Verdict == reports.Pass && !p.Provenance.Admits(report) {
		report.Verdict = reports.Review
		report.Reason = "it lacks the provenance that policy requires"
	}
	if c.FromRescan && report.Verdict == reports.Pass {
		report.Verdict = reports.Review
		report.Reason = "nothing was found, but a re-scan signs nothing that it finds upstream"
	}
	if c.FromReader && report.Verdict == reports.Pass {
		report.Verdict = reports.Review
		report.Reason = "nothing was found, but what a reader asks for takes an admin's approval"
	}
	// This holds whatever severity the policy gives the rule stale-lock.
	if c.RefusedForLock {
		report.Verdict = reports.Reject
	}
}

func hasWaiver(report *reports.Report) bool {
	return slices.ContainsFunc(report.Findings, func(f reports.Finding) bool { return f.Waiver != nil })
}

// judgeUpdate passes a submission to which its predecessor's approval carries over, with the predecessor's rights.
func (p Policy) judgeUpdate(report, predecessor *reports.Report) {
	// Submitting again must not give back a tool that an admin took away.
	report.Permissions.Withheld = predecessor.Permissions.Withheld
	if !reports.IsAnotherSource(predecessor.Source, report.Source, predecessor.Digests.Image == report.Digests.Image) {
		report.Permissions = InheritSettings(report, predecessor)
		report.Permissions.Labels = predecessor.Permissions.Labels
	}
	if p.AlwaysReview || !IsHarmless(report) {
		return
	}
	approvesAtOnce := p.Updates.ApproveAfter != nil && *p.Updates.ApproveAfter == 0
	switch {
	case report.Digests == predecessor.Digests:
		report.Reason = "it is the very server that was approved, and nothing new was found"
		if predecessor.Variants == nil { // no one has approved its variants, or been asked for its Apps' rights
			report.Variants = nil
		}
	case report.Verdict == reports.Pass:
		return // it passes by itself, and so needs none of its predecessor's rights
	case approvesAtOnce:
		report.Reason = "it adds no right, finding or text for the model, and policy approves such updates"
	default:
		return
	}
	report.Verdict = reports.Pass
	report.Permissions = predecessor.Permissions
}

// IsHarmless reports whether a submission adds no risk to its approved predecessor.
func IsHarmless(report *reports.Report) bool {
	wasCompared := report.Digests.Surface != "" && report.Changes != nil
	if report.Verdict == reports.Reject || !wasCompared || report.Changes.AddsRisk() {
		return false
	}
	// The registry adds findings from its history as it stores the report, so the comparison has not seen them.
	// They are of the stage pin, and high.
	isGraveAtPinning := func(f reports.Finding) bool {
		return f.Stage == reports.StagePin && f.Severity.AtLeast(reports.High)
	}
	return !slices.ContainsFunc(report.Findings, isGraveAtPinning)
}

// HasWaited reports whether a harmless update that was first seen at some time may now be approved without a person.
func (p Policy) HasWaited(since time.Time) bool {
	if p.Updates.ApproveAfter == nil || p.AlwaysReview {
		return false
	}
	return time.Since(since) >= time.Duration(*p.Updates.ApproveAfter)
}
