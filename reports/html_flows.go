package reports

import (
	"slices"
	"strings"
)

const (
	diagramRowHeight = 34
	maxDiagramRows   = 24
)

// flowDiagram draws flows as lines from the data on the left to where it went on the right.
type flowDiagram struct {
	Data         diagramColumn
	Destinations diagramColumn
	Lines        []diagramLine
}

type diagramColumn []diagramLabel

type diagramLabel struct {
	Text string
	Y    int
}

type diagramLine struct {
	FromY  int
	ToY    int
	Secret bool
	Tools  string // those that caused the flow, with spaces between
}

func newFlowDiagram(flows []Flow) *flowDiagram {
	diagram := &flowDiagram{}
	for _, flow := range flows {
		diagram.add(flow)
	}
	return diagram
}

// Height is that of the longer column.
func (d *flowDiagram) Height() int { return diagramRowHeight * max(len(d.Data), len(d.Destinations)) }

// add draws a flow. Flows between the same two rows share a line.
func (d *flowDiagram) add(flow Flow) {
	from := d.Data.place(flow.Data)
	to := d.Destinations.place(flow.To)
	at := slices.IndexFunc(d.Lines, func(line diagramLine) bool { return line.FromY == from && line.ToY == to })
	if at < 0 {
		at = len(d.Lines)
		d.Lines = append(d.Lines, diagramLine{FromY: from, ToY: to, Secret: flow.Secret})
	}
	d.Lines[at].Tools = strings.TrimSpace(d.Lines[at].Tools + " " + flow.Tool)
}

// place returns the Y of the row that has a text, and adds that row if need be.
// Once the column is full, its last row stands for all the rest.
func (c *diagramColumn) place(text string) int {
	for _, row := range *c {
		if row.Text == text {
			return row.Y
		}
	}
	if len(*c) == maxDiagramRows {
		last := &(*c)[maxDiagramRows-1]
		last.Text = "others"
		return last.Y
	}
	y := diagramRowHeight*len(*c) + diagramRowHeight/2
	*c = append(*c, diagramLabel{Text: text, Y: y})
	return y
}
