package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// DiffSchema names the JSON form of a Diff.
const DiffSchema = "vet.diff/v1"

// Diff is what changed from one submission to another, with what adds risk first.
type Diff struct {
	Schema  string   `json:"schema"`
	From    string   `json:"from"`
	To      string   `json:"to"`
	Summary string   `json:"summary"`
	Changes []Change `json:"changes"`
}

// Change is one difference.
type Change struct {
	Kind    string `json:"kind"`
	Risk    bool   `json:"adds_risk"`
	Message string `json:"message"`
	Words   []Edit `json:"words,omitempty"`
}

// Edit is a stretch of a text that was kept, removed or added.
type Edit struct {
	Op   string `json:"op"`
	Text string `json:"text"`
}

// The kinds of Edit.
const (
	Kept    = "kept"
	Removed = "removed"
	Added   = "added"
)

// AddsRisk reports whether a person should read the changes before approving them.
func (d *Diff) AddsRisk() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Risk })
}

// marked writes edits as git's word diff does.
func marked(edits []Edit) string {
	var out strings.Builder
	for _, edit := range edits {
		fmt.Fprintf(&out, map[string]string{Kept: "%s", Removed: "[-%s-]", Added: "{+%s+}"}[edit.Op], edit.Text)
	}
	return out.String()
}

// WriteText writes the changes for a person at a terminal.
func (d *Diff) WriteText(w io.Writer) error {
	p := &page{}
	p.line("%s -> %s", d.From, d.To)
	p.line("%s.", sentence(d.Summary))
	p.changes(d.Changes, len(d.Changes))
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) diff(d *Diff) {
	const shown = 12
	if d == nil {
		return
	}
	p.line("Since %s: %s.", d.From, d.Summary)
	if d.AddsRisk() {
		p.changes(slices.DeleteFunc(slices.Clone(d.Changes), func(c Change) bool { return !c.Risk }), shown)
	}
}

func (p *page) changes(changes []Change, limit int) {
	const width = 120
	for i, c := range changes[:min(len(changes), limit)] {
		if i == 0 || c.Risk != changes[i-1].Risk {
			p.line("")
			p.line("%s", map[bool]string{true: "Adds risk", false: "Also changed"}[c.Risk])
		}
		message, words, label := c.Message, marked(c.Words), c.Kind
		if words != "" && len(message+words) < width {
			p.line("  %-11s %s %s", label, message, words)
			continue
		}
		for _, line := range safetext.Wrap(message, width) {
			p.line("  %-11s %s", label, line)
			label = ""
		}
		for _, line := range safetext.Wrap(words, width) {
			p.line("  %-11s | %s", "", line)
		}
	}
	if len(changes) > limit {
		p.line("  and %d more, listed by --format json", len(changes)-limit)
	}
}
