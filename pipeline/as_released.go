package pipeline

import (
	"context"
	"strings"

	"vet.invalid/vet/reports"
)

// needsOlderDependencies reports whether a Python package failed to start in the way that a newer release of a
// dependency makes it fail. Such packages seldom put an upper bound on a version.
// A grave finding rules it out, or a second run could make that finding disappear.
func needsOlderDependencies(report *reports.Report) bool {
	return strings.HasPrefix(report.Source, "pypi:") &&
		report.Digests.Surface == "" &&
		report.Coverage.HasGap(reports.GapDependencies) &&
		!hasGraveFinding(report)
}

func hasGraveFinding(report *reports.Report) bool {
	return len(graveFindings(report)) > 0
}

// retryAsReleased examines a Python package again, with the dependencies that existed when it was released.
// It returns the first examination unless the second shows more: a server that starts, or a grave finding.
func (e *examiner) retryAsReleased(ctx context.Context, s submission, first examination) examination {
	s.asReleased = true
	pinned, err := e.pin(ctx, s)
	if err != nil || pinned.SourceDigest == first.pinned.SourceDigest {
		return first
	}
	read, seen, err := sideBySide(ctx, pinned, e.scan, e.run)
	if err != nil {
		return first
	}
	report := assemble(s, pinned, read, seen)
	if report.Digests.Surface == "" && !hasGraveFinding(report) {
		return first
	}
	report.Launch.Inferred = append(report.Launch.Inferred,
		"its dependencies as they were at its release, since it fails with today's")
	return examination{pinned, read, seen, report}
}
