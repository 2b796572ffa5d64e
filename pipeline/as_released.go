package pipeline

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

var brokenByUpgrade = regexp.MustCompile(`\| (AttributeError|ImportError|ModuleNotFoundError|TypeError|pydantic[\w.]*Error): `)

// retryAsReleased vets a Python package again, with the dependencies of its own day, if
// today's keep it from starting. Such packages seldom put an upper bound on a version.
func (s *submission) retryAsReleased(ctx context.Context) error {
	failed := *s
	report := *s.report
	isGrave := func(f reports.Finding) bool { return f.Severity.AtLeast(reports.High) }
	if report.Digests.Surface != "" || !strings.HasPrefix(report.Source, "pypi:") || slices.ContainsFunc(report.Findings, isGrave) ||
		!slices.ContainsFunc(report.Coverage.Gaps, brokenByUpgrade.MatchString) {
		return nil
	}
	s.asReleased = true
	err := s.pin(ctx)
	if err == nil && s.report.Digests.Source != report.Digests.Source {
		err = s.examine(ctx)
	}
	if err == nil && (s.report.Digests.Surface != "" || slices.ContainsFunc(s.report.Findings, isGrave)) {
		s.report.Launch.Inferred = append(s.report.Launch.Inferred, "its dependencies as they were at its release, since it fails with today's")
		return nil
	}
	*s = failed
	*s.report = report
	return ctx.Err()
}
