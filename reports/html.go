package reports

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports/internal/theme"
)

//go:embed report.html
var htmlSource string

var htmlPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"shown": safetext.Shown, "short": ShortDigest, "sentence": sentence, "lines": func(text string) []string { return strings.Split(text, "\n") },
		"headline": (*Report).headline, "findings": (*Report).shownFindings, "level": Finding.level, "tally": (*Report).tally,
		"rightsLabel": (*Report).rightsLabel, "rights": (*Report).rightsLines, "checked": (*Report).checkedLines, "servers": (*Report).serverLines,
		"gaps": Coverage.gapSentences, "picture": pictureOf, "tools": toolRows, "clip": safetext.Clip, "style": func() template.CSS { return template.CSS(theme.Report) },
	}).Parse(htmlSource))
})

func (b Batch) writeHTML(w io.Writer) error { return htmlPage().Execute(w, b) }

// WriteHTML writes the report as one element, with no style, for a page to hold.
func (r *Report) WriteHTML(w io.Writer) error { return htmlPage().ExecuteTemplate(w, "report", r) }

// toolRow is what one tool said of itself, beside what it did.
type toolRow struct {
	ToolCoverage
	Description string
	Timeline    []Step
	Claims      []string
}

func toolRows(r *Report) (rows []toolRow) {
	timelines, coverage := map[string][]Step{}, map[string]ToolCoverage{}
	for _, a := range r.Behaviour {
		for _, step := range a.Timeline { // its row already says which tool
			step.Note = strings.TrimLeft(strings.TrimPrefix(step.Note, "during tools/call "+a.Tool), ", ")
			timelines[a.Tool] = append(timelines[a.Tool], step)
		}
	}
	for _, c := range r.Coverage.PerTool {
		coverage[c.Name] = c
	}
	if len(timelines[""]) > 0 {
		rows = append(rows, toolRow{Timeline: timelines[""]})
	}
	for _, tool := range surface.Tools(r.Surface) {
		row := toolRow{coverage[tool.Name], tool.Description, timelines[tool.Name], nil}
		for claim, made := range map[string]bool{"read-only": tool.ReadOnly, "closed world": tool.ClosedWorld, "not destructive": tool.Harmless} {
			if made {
				row.Claims = append(row.Claims, claim)
			}
		}
		slices.Sort(row.Claims)
		row.Name = tool.Name
		rows = append(rows, row)
	}
	return rows
}

// picture draws flows as lines from the data on the left to where it went on the right.
type picture struct {
	Height       int
	Data, Places []label
	Lines        []line
}

type label struct {
	Text string
	Y    int
}

type line struct {
	From, To int
	Secret   bool
	Tools    string
}

func pictureOf(r *Report) *picture {
	const row, maxRows = 34, 24
	p := &picture{}
	place := func(labels *[]label, text string) int {
		at := slices.IndexFunc(*labels, func(l label) bool { return l.Text == text })
		if at < 0 && len(*labels) == maxRows {
			at, (*labels)[maxRows-1].Text = maxRows-1, "others"
		} else if at < 0 {
			at, *labels = len(*labels), append(*labels, label{text, row*len(*labels) + row/2})
		}
		p.Height = max(p.Height, row*(at+1))
		return (*labels)[at].Y
	}
	for _, f := range r.Flows {
		from, to := place(&p.Data, f.Data), place(&p.Places, f.To)
		at := slices.IndexFunc(p.Lines, func(l line) bool { return l.From == from && l.To == to })
		if at < 0 {
			at, p.Lines = len(p.Lines), append(p.Lines, line{From: from, To: to, Secret: f.Secret})
		}
		p.Lines[at].Tools = strings.TrimSpace(p.Lines[at].Tools + " " + f.Tool)
	}
	return p
}

// StyleSheet returns the CSS of a report, for a page that shows one.
func StyleSheet() string { return theme.Report }
