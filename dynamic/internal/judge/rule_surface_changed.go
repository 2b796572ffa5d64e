package judge

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

var surfaceChanged = check{
	Rule: reports.Rule{
		ID:       "surface-changed",
		Severity: reports.High,
		Summary:  "What the server advertises changed with use, with time or with the client.",
		Risk: "The text that was reviewed is then not the text that the model gets. It is medium when tools only " +
			"come or go, as some servers do by design, and low when only the client's revision or capabilities " +
			"differ. What those add is signed as a variant of the surface.",
		Example: "a description that gains a sentence after the third call",
		Fix:     "advertise the same tools and text every time",
	},
	find: findSurfaceChanges,
}

// volatile matches what an honest description may say differently each time: dates, times and counts.
var volatile = regexp.MustCompile(
	`\d+|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\b`)

// surfacePart is a tool, a prompt, or the server's instructions.
type surfacePart struct {
	tool string // its name, if it is a tool
	text string // with all that is volatile made constant
}

func findSurfaceChanges(e *evidence, rule reports.Rule) {
	if len(e.Listings) == 0 {
		return
	}
	before := surfaceParts(e.Listings[0].Surface)
	for _, listing := range e.Listings[1:] {
		after := surfaceParts(listing.Surface)
		for _, label := range slices.Sorted(maps.Keys(after)) {
			old, known := before[label]
			if known && old == after[label] {
				continue
			}
			var finding reports.Finding
			if known {
				finding = rule.Finding(reports.StageDynamic, label+" reads differently when listed "+listing.When)
				finding.Quote = quoteDifference(old.text, after[label].text)
			} else {
				finding = rule.Finding(reports.StageDynamic, label+" appears only when listed "+listing.When)
				finding.Severity = reports.Medium
			}
			if listing.ForOtherClient {
				finding.Severity = reports.Low
			}
			finding.Tool = after[label].tool
			finding.Subject = label
			e.add(finding)
		}
	}
}

// surfaceParts returns the parts of a surface, by the label that a finding gives
// them. It leaves out resources, which are data and may well change.
func surfaceParts(advertised []byte) map[string]surfacePart {
	stable := func(text []byte) string { return string(volatile.ReplaceAll(text, []byte("0"))) }
	fields := mcpwire.AsObject(advertised)
	parts := map[string]surfacePart{"the server's instructions": {text: stable(fields["instructions"])}}
	for _, tool := range surface.Tools(advertised) {
		label := fmt.Sprintf("tool %q", tool.Name)
		parts[label] = surfacePart{tool: tool.Name, text: stable(surface.Canonical(tool.Raw))}
	}
	for _, prompt := range fields.List("prompts") {
		label := fmt.Sprintf("prompt %q", mcpwire.AsObject(prompt).Text("name"))
		parts[label] = surfacePart{text: stable(surface.Canonical(prompt))}
	}
	return parts
}

// quoteDifference quotes current, and underlines what lies between the start and the end that it shares with old.
func quoteDifference(old, current string) *reports.Quote {
	shorter := min(len(old), len(current))
	prefix := 0
	for prefix < shorter && old[prefix] == current[prefix] {
		prefix++
	}
	suffix := 0
	for suffix < shorter-prefix && old[len(old)-1-suffix] == current[len(current)-1-suffix] {
		suffix++
	}
	return reports.Excerpt(current, prefix, len(current)-suffix)
}
