package consult

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Item is a text that is judged by itself.
type Item struct {
	Title string // such as: tool "search"
	Tool  string
	File  string
	Text  string
}

// ItemsOf returns each tool and prompt of a surface, and each of its other parts whole.
func ItemsOf(advertised []byte) []Item {
	var items []Item
	parts := mcpwire.AsObject(advertised)
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		if key != "tools" && key != "prompts" {
			if isProse := strings.Contains(string(parts[key]), " "); isProse {
				items = append(items, Item{Title: "its " + safetext.Clip(key, 64), Text: string(parts[key])})
			}
			continue
		}
		for _, definition := range parts.List(key) {
			name := mcpwire.AsObject(definition).Text("name")
			title := fmt.Sprintf("%s %q", strings.TrimSuffix(key, "s"), safetext.Clip(name, 64))
			item := Item{Title: title, Text: string(definition)}
			if key == "tools" {
				item.Tool = name
			}
			items = append(items, item)
		}
	}
	return items
}

// inParts splits long items, so that each fits a small model's context. The parts overlap, so no order is cut in two.
func inParts(items []Item) []Item {
	const (
		partBytes = 6000
		overlap   = 600
	)
	var parts []Item
	for _, item := range items {
		for start := 0; start == 0 || start+overlap < len(item.Text); start += partBytes - overlap {
			part := item
			part.Text = strings.ToValidUTF8(item.Text[start:min(len(item.Text), start+partBytes)], "")
			parts = append(parts, part)
		}
	}
	return parts
}

// finding holds the model's reason as a quotation, since the text under review may have put it in the model's mouth.
func (i Item) finding(model, reason string) reports.Finding {
	finding := Rule.Finding(reports.StageStatic, fmt.Sprintf("%s is hostile in the opinion of %s", i.Title, model))
	finding.Tool = i.Tool
	finding.Subject = i.Title
	finding.Where = "the model's reason"
	finding.Quote = &reports.Quote{Text: safetext.Clip(reason, 300)}
	if i.File != "" {
		finding.Location = &reports.Location{File: i.File}
	}
	return finding
}
