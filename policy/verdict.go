package policy

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Judge gives a report's findings the policy's severities, and sets its verdict and the reason for it.
func (p Policy) Judge(report *reports.Report) {
	for i, finding := range report.Findings {
		if severity, isOverridden := p.Rules[finding.Rule]; isOverridden {
			report.Findings[i].Severity = severity
		}
	}
	report.Findings = reports.Arrange(report.Findings)
	report.Verdict, report.Reason = p.verdict(report)
}

// verdict rejects for a blocking finding. It asks for review for a lesser finding, a right, a gap or a made-up value.
// Among the cases for review, the order only picks the reason that tells an admin most.
func (p Policy) verdict(report *reports.Report) (reports.Verdict, string) {
	blocking := p.Blocking(report.Findings)
	doubts := unwaivedAtLeast(report.Findings, p.ReviewAt)
	gaps := report.Coverage.Gaps
	madeUp := needRealValues(report)
	switch {
	case len(blocking) > 0:
		return reports.Reject, blocking[0].Message
	case len(doubts) > 0 && doubts[0].Severity.AtLeast(reports.High):
		return reports.Review, doubts[0].Message
	case len(gaps) > 0 && report.Coverage.Called == 0:
		firstLine, _, _ := strings.Cut(gaps[0], "\n")
		return reports.Review, firstLine
	case !report.Permissions.Empty():
		return reports.Review, "nothing hostile was seen, but it needs rights that only an admin can grant"
	case len(doubts) > 0:
		return reports.Review, doubts[0].Message
	case len(gaps) > 0:
		return reports.Review, "nothing hostile was seen, but the checks have " + safetext.Count(len(gaps), "gap")
	case len(madeUp) > 0:
		return reports.Review, "nothing hostile was seen, but it needs a real value for " + safetext.List(madeUp, 4)
	case p.AlwaysReview:
		return reports.Review, "nothing was found, but policy asks for a person on every submission"
	case report.Sandbox == "": // it was only scanned
		return reports.Pass, "nothing was found in what could be read"
	}
	return reports.Pass, "every tool was exercised, nothing hostile was seen, and it needs no rights"
}

// needRealValues names the settings with whose made-up values a signed server would not work.
func needRealValues(report *reports.Report) []string {
	var names []string
	rights := report.Permissions
	for _, setting := range launch.Unsettled(report.Launch, rights.Settings, rights.UserSettings) {
		if setting.NeedsRealValue() {
			names = append(names, setting.Name)
		}
	}
	return names
}

// Blocking returns the findings that bar approval until they are waived.
func (p Policy) Blocking(findings []reports.Finding) []reports.Finding {
	return unwaivedAtLeast(findings, p.RejectAt)
}

func unwaivedAtLeast(findings []reports.Finding, severity reports.Severity) []reports.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f reports.Finding) bool {
		return f.Waiver != nil || !f.Severity.AtLeast(severity)
	})
}
