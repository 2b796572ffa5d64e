package reports

import (
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/safetext"
)

// LabelsInForce returns each tool's labels, as an admin has corrected them.
func (r *Report) LabelsInForce() map[string][]string {
	return labels.ByTool(r.Labels).Corrected(r.Permissions.Labels)
}

// labelLines returns a line for each set of labels, with the tools that have it. It leaves out those with none.
func (r *Report) labelLines() []string {
	const shownTools = 6
	inForce := r.LabelsInForce()
	toolsBySet := map[string][]string{}
	for _, tool := range slices.Sorted(maps.Keys(inForce)) {
		if set := strings.Join(inForce[tool], ", "); set != "" {
			toolsBySet[set] = append(toolsBySet[set], tool)
		}
	}
	var lines []string
	for _, set := range slices.Sorted(maps.Keys(toolsBySet)) {
		lines = append(lines, set+": "+safetext.List(toolsBySet[set], shownTools))
	}
	if r.Together != "" {
		lines = append(lines, r.Together)
	}
	return lines
}
