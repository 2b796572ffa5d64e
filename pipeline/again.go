package pipeline

import (
	"context"
	"slices"

	"vet.invalid/vet/reports"
)

// examineAgain pins, scans and runs a submission that has been changed since its first examination.
func (e *examiner) examineAgain(ctx context.Context, s submission) (examination, error) {
	pinned, err := e.pin(ctx, s)
	if err != nil {
		return examination{}, err
	}
	read, seen, err := sideBySide(ctx, pinned, e.scan, e.run)
	if err != nil {
		return examination{}, err
	}
	return examination{pinned, read, seen, assemble(s, pinned, read, seen)}, nil
}

// keepGraveFindings adds an earlier report's grave findings to a later one, so that no second run makes one disappear.
func keepGraveFindings(later, earlier *reports.Report) {
	later.Findings = appendMissing(later.Findings, graveFindings(earlier), isSameCause)
}

// showedMalice reports whether a run did something critical, after which a second one would be wasted.
func showedMalice(report *reports.Report) bool {
	return slices.ContainsFunc(report.Findings, func(f reports.Finding) bool {
		return f.Stage == reports.StageDynamic && f.Severity == reports.Critical
	})
}

func isSameFinding(a, b reports.Finding) bool {
	return a.Rule == b.Rule && a.Message == b.Message && a.Severity == b.Severity
}

// isSameCause reports whether a later finding is at least as grave as an earlier one, and about the same thing.
func isSameCause(later, earlier reports.Finding) bool {
	isSameThing := later.Rule == earlier.Rule && later.Tool == earlier.Tool && later.Subject == earlier.Subject
	return isSameThing && later.Severity.AtLeast(earlier.Severity)
}

// appendMissing appends those of more that are not in list yet.
func appendMissing[T any](list, more []T, isSame func(known, item T) bool) []T {
	for _, item := range more {
		if !slices.ContainsFunc(list, func(known T) bool { return isSame(known, item) }) {
			list = append(list, item)
		}
	}
	return list
}
