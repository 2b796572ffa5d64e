package changes

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// labelChanges returns the labels that tools have gained and lost. A loss adds risk too, since the gateway then
// watches the tool less. A first set of labels is no change.
func labelChanges(old, now *reports.Report) []reports.Change {
	isAny := func(string) bool { return true }
	return slices.Concat(
		labelsBeyond("now", now.Labels, old.Labels, isAny),
		labelsBeyond("no longer", old.Labels, now.Labels, isAny),
	)
}

// labelsGainedInAnotherRun leaves out a tool that did not succeed in this run, which has more labels for that alone.
// What the run did not see again is no loss, since the signed labels stay.
func labelsGainedInAnotherRun(old, now *reports.Report) []reports.Change {
	succeeded := map[string]bool{}
	for _, tool := range now.Coverage.PerTool {
		succeeded[tool.Name] = tool.Outcome == reports.ToolSucceeded
	}
	return labelsBeyond("now", now.Labels, old.Labels, func(tool string) bool { return succeeded[tool] })
}

// labelsBeyond returns the labels that one side has and the other lacks, of the tools that both know and that count.
func labelsBeyond(when string, side, other map[string][]string, counts func(tool string) bool) []reports.Change {
	var toolsByLabels groups[string]
	for _, tool := range sortedKeys(side) {
		known, isKnown := other[tool]
		if beyond := notIn(side[tool], known); isKnown && counts(tool) && len(beyond) > 0 {
			toolsByLabels.add(strings.Join(beyond, ", "), fmt.Sprintf("%q", tool))
		}
	}
	var changes []reports.Change
	for _, beyond := range toolsByLabels.keys {
		tools := safetext.List(toolsByLabels.names[beyond], harmlessListed)
		changes = append(changes, risky("label", "%s: %s labelled %s", tools, when, beyond))
	}
	return changes
}
