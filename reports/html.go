package reports

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports/internal/theme"
)

//go:embed report.html
var htmlSource string

// htmlTemplate is parsed on first use, since most commands write no HTML.
var htmlTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"checked":     (*Report).checkedLines,
		"clip":        safetext.Clip,
		"findings":    (*Report).shownFindings,
		"flowDiagram": newFlowDiagram,
		"gaps":        Coverage.gapSentences,
		"headline":    (*Report).headline,
		"labels":      (*Report).labelLines,
		"level":       Finding.level,
		"lines":       func(text string) []string { return strings.Split(text, "\n") },
		"rights":      (*Report).rightsLines,
		"variants":    (*Report).variantLines,
		"provenance":  (*Report).provenanceLines,
		"signIn":      (*Report).signInLines,
		"settings":    (*Report).settingsLines,
		"rightsLabel": (*Report).rightsLabel,
		"sentence":    sentence,
		"servers":     (*Report).serverLines,
		"short":       ShortDigest,
		"shown":       safetext.Masked,
		"style":       func() template.CSS { return template.CSS(theme.Report) },
		"tally":       (*Report).tally,
		"tools":       toolRows,
	}
	return template.Must(template.New("").Funcs(functions).Parse(htmlSource))
})

func (b Batch) writeHTML(w io.Writer) error { return htmlTemplate().Execute(w, b) }

// WriteHTML writes the report as one element, with no style, for a page to hold.
func (r *Report) WriteHTML(w io.Writer) error { return htmlTemplate().ExecuteTemplate(w, "report", r) }

// WriteSectionHTML writes one section of the report, for a page that arranges them in its own way:
// "changes", "findings" or "gaps", each with no heading, or "evidence", which is what was declared and observed.
func (r *Report) WriteSectionHTML(w io.Writer, section string) error {
	return htmlTemplate().ExecuteTemplate(w, "section "+section, r)
}

// StyleSheet returns the CSS of a report, for a page that shows one.
func StyleSheet() string { return theme.Report }

// toolRow is what one tool said of itself, beside what it did.
type toolRow struct {
	Name        string // empty for what the server did outside any call
	Description string
	Claims      []string
	Outcome     Outcome
	Calls       int
	Timeline    []Step
}

func toolRows(r *Report) []toolRow {
	timelines := timelinesByTool(r.Behaviour)
	coverage := map[string]ToolCoverage{}
	for _, tool := range r.Coverage.PerTool {
		coverage[tool.Name] = tool
	}
	var rows []toolRow
	if outsideCalls := timelines[""]; len(outsideCalls) > 0 {
		rows = append(rows, toolRow{Timeline: outsideCalls})
	}
	for _, tool := range surface.AllTools(r.Surface, r.Variants) {
		rows = append(rows, toolRow{
			Name:        tool.Name,
			Description: tool.Description,
			Claims:      claimsOf(tool),
			Outcome:     coverage[tool.Name].Outcome,
			Calls:       coverage[tool.Name].Calls,
			Timeline:    timelines[tool.Name],
		})
	}
	return rows
}

// timelinesByTool drops the tool's name from each step's note, since its row already says which tool it is.
func timelinesByTool(behaviour []Activity) map[string][]Step {
	timelines := map[string][]Step{}
	for _, activity := range behaviour {
		for _, step := range activity.Timeline {
			rest := strings.TrimPrefix(step.Note, "during tools/call "+activity.Tool)
			step.Note = strings.TrimLeft(rest, ", ")
			timelines[activity.Tool] = append(timelines[activity.Tool], step)
		}
	}
	return timelines
}

// claimsOf words what a tool's annotations promise.
func claimsOf(tool surface.Tool) []string {
	var claims []string
	if tool.ClosedWorld {
		claims = append(claims, "closed world")
	}
	if tool.NonDestructive {
		claims = append(claims, "not destructive")
	}
	if tool.ReadOnly {
		claims = append(claims, "read-only")
	}
	return claims
}
