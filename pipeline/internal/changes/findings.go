package changes

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/pipeline/internal/publisher"
	"vet.invalid/vet/reports"
)

// Covers reports whether one of some findings is about the same thing as f, and at least as grave.
// Below high, the tool may differ, since work in the background is put down to whichever call is in flight.
func Covers(findings []reports.Finding, f reports.Finding) bool {
	return slices.ContainsFunc(findings, func(known reports.Finding) bool {
		isSameThing := known.Rule == f.Rule && known.Subject == f.Subject
		isSameTool := known.Tool == f.Tool || !f.Severity.AtLeast(reports.High)
		return isSameThing && isSameTool && known.Severity.AtLeast(f.Severity)
	})
}

func findingChanges(old, now []reports.Finding) []reports.Change {
	var changes []reports.Change
	for _, f := range notCovered(now, old) {
		change := risky("finding", "%s (%s, %s)", f.Message, f.Rule, f.Severity)
		change.Risk = f.Waiver == nil
		changes = append(changes, change)
	}
	var gone []string
	for _, f := range notCovered(old, now) {
		gone = append(gone, f.Rule)
	}
	return append(changes, harmlessList("finding", "no longer found:", distinct(gone))...)
}

// notCovered returns the findings of medium or above that others do not cover.
// It leaves out those that only restate a right, since rights are compared one by one, or a change of publisher.
func notCovered(findings, others []reports.Finding) []reports.Finding {
	var extra []reports.Finding
	for _, f := range findings {
		restates := strings.HasPrefix(f.Rule, "needs-") || publisher.IsDrift(f)
		if f.Severity.AtLeast(reports.Medium) && !restates && !Covers(others, f) {
			extra = append(extra, f)
		}
	}
	return extra
}

// gapChanges returns what was seen of the old submission and not of the new.
func gapChanges(old, now reports.Coverage) []reports.Change {
	newlyUnseen := notIn(unexercisedTools(now), unexercisedTools(old))
	changes := riskyList("gap", "could not be exercised:", newlyUnseen)
	for _, gap := range notIn(serverGaps(now), serverGaps(old)) {
		changes = append(changes, risky("gap", "%s", gap))
	}
	return changes
}

func unexercisedTools(coverage reports.Coverage) []string {
	var quoted []string
	for _, tool := range coverage.PerTool {
		if tool.Outcome != reports.ToolSucceeded && tool.Outcome != reports.ToolReachedUpstream {
			quoted = append(quoted, fmt.Sprintf("%q", tool.Name))
		}
	}
	return quoted
}

// serverGaps returns the first line of each gap that is not about one tool. The later lines differ from run to run.
func serverGaps(coverage reports.Coverage) []string {
	var lines []string
	for _, gap := range coverage.AllGaps() {
		if gap.Kind != reports.GapTool {
			line, _, _ := strings.Cut(gap.Message, "\n")
			lines = append(lines, line)
		}
	}
	return lines
}
