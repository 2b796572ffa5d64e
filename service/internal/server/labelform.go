package server

import (
	"fmt"
	"net/url"
	"slices"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

// labelRow is the four boxes with which an admin corrects one tool's labels.
type labelRow struct {
	Field string // under which the browser sends those that are ticked
	Tool  string
	Given []string
}

func newLabelRows(proposed reports.Permissions, report *reports.Report) []labelRow {
	inForce := labels.ByTool(report.Labels).Corrected(proposed.Labels)
	var rows []labelRow
	for i, tool := range surface.AllTools(report.Surface, report.Variants) {
		rows = append(rows, labelRow{Field: fmt.Sprint("labels-", i), Tool: tool.Name, Given: inForce.Of(tool.Name)})
	}
	return rows
}

// All returns the label of each box.
func (labelRow) All() []string { return labels.All() }

// Has reports whether a label's box is ticked.
func (r labelRow) Has(label string) bool { return slices.Contains(r.Given, label) }

// tickedIn returns the row's labels in a posted form. A form that lacks the row leaves them as they are.
func (r labelRow) tickedIn(posted url.Values) []string {
	if !posted.Has(r.Field) {
		return r.Given
	}
	return labels.Ordered(posted[r.Field]...)
}

// corrections returns the labels that the posted form changes, as TOOL=LABELS.
func (f approvalForm) corrections(posted url.Values) []string {
	var corrections []string
	for _, row := range f.Labels {
		if ticked := row.tickedIn(posted); !slices.Equal(ticked, row.Given) {
			corrections = append(corrections, row.Tool+"="+labels.Format(ticked))
		}
	}
	return corrections
}
