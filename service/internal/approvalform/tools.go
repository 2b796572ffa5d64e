package approvalform

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/service/internal/operations"
)

// Tool is the row of one tool, with a box for each of its labels.
type Tool struct {
	box
	Name      string
	Arguments string // their names, with a * after each that is required
	IsNew     bool   // the predecessor does not have it
	Labels    []string

	labels []string // as they are proposed
}

// toolsOf numbers its rows from first.
func toolsOf(p Proposal, first int) []Tool {
	var earlier []string
	if p.Before != nil {
		for _, tool := range surface.AllTools(p.Before.Granted.Surface, p.Before.Granted.Variants) {
			earlier = append(earlier, tool.Name)
		}
	}
	inForce := labels.ByTool(p.Report.Labels).Corrected(p.Rights.Labels)
	var rows []Tool
	for i, tool := range surface.AllTools(p.Report.Surface, p.Report.Variants) {
		isAllowed := !slices.Contains(p.Rights.Withheld, tool.Name)
		rows = append(rows, Tool{
			box:       box{Number: first + i, Ticked: isAllowed, grant: "tool=" + tool.Name, isHeld: isAllowed},
			Name:      tool.Name,
			Arguments: argumentsOf(tool),
			IsNew:     p.Before != nil && !slices.Contains(earlier, tool.Name),
			Labels:    inForce.Of(tool.Name),
			labels:    inForce.Of(tool.Name),
		})
	}
	return rows
}

func argumentsOf(tool surface.Tool) string {
	schema := mcpwire.AsObject(tool.InputSchema)
	isRequired := map[string]bool{}
	for _, name := range schema.List("required") {
		isRequired[strings.Trim(string(name), `"`)] = true
	}
	names := slices.Sorted(maps.Keys(mcpwire.AsObject(schema["properties"])))
	for i, name := range names {
		if isRequired[name] {
			names[i] += "*"
		}
	}
	return strings.Join(names, ", ")
}

// AllLabels returns the label of each box.
func (Tool) AllLabels() []string { return labels.All() }

// Has reports whether a label's box is ticked.
func (t Tool) Has(label string) bool { return slices.Contains(t.Labels, label) }

// IsRelabelled reports whether the admin has changed a box of its labels.
func (t Tool) IsRelabelled() bool { return !slices.Equal(t.Labels, t.labels) }

// restore leaves the labels as they are if the form lacks their row.
func (t *Tool) restore(typed url.Values) {
	t.box.restore(typed)
	if field := fmt.Sprint("labels-", t.Number); typed.Has(field) {
		t.Labels = labels.Ordered(typed[field]...)
	}
}

func (t Tool) addTo(decision *operations.Decision) {
	t.box.addTo(decision)
	if t.IsRelabelled() {
		decision.Labels = append(decision.Labels, t.Name+"="+labels.Format(t.Labels))
	}
}
