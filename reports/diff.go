package reports

import (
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

// wordDiff joins edits into one text, marked as git's word diff marks them.
func wordDiff(edits []Edit) string {
	var out strings.Builder
	for _, edit := range edits {
		switch edit.Op {
		case Removed:
			out.WriteString("[-" + edit.Text + "-]")
		case Added:
			out.WriteString("{+" + edit.Text + "+}")
		default:
			out.WriteString(edit.Text)
		}
	}
	return out.String()
}

// WriteText writes the changes for a person at a terminal.
func (d *Diff) WriteText(w io.Writer) error {
	out := &terminal{}
	out.line("%s -> %s", d.From, d.To)
	out.line("%s.", sentence(d.Summary))
	out.changes(d.Changes, len(d.Changes))
	return out.writeTo(w)
}

// riskyChanges writes the summary of a diff within a report, and those of its changes that add risk.
func (t *terminal) riskyChanges(d *Diff) {
	const shown = 12
	if d == nil {
		return
	}
	t.line("Since %s: %s.", d.From, d.Summary)
	risky := slices.DeleteFunc(slices.Clone(d.Changes), func(c Change) bool { return !c.Risk })
	t.changes(risky, shown)
}

// changes writes at most limit changes, under headings that say whether they add risk.
func (t *terminal) changes(changes []Change, limit int) {
	for i, change := range firstOf(changes, limit) {
		if i == 0 || change.Risk != changes[i-1].Risk {
			t.line("")
			t.line("%s", change.heading())
		}
		t.change(change)
	}
	if len(changes) > limit {
		t.line("  and %d more, listed by --format json", len(changes)-limit)
	}
}

func (c Change) heading() string {
	if c.Risk {
		return "Adds risk"
	}
	return "Also changed"
}

// change writes a change on one line if it fits, and otherwise puts the server's words behind a bar.
func (t *terminal) change(c Change) {
	const width = 120
	words := wordDiff(c.Words)
	if words != "" && len(c.Message+words) < width {
		t.line("  %-11s %s %s", c.Kind, c.Message, words)
		return
	}
	label := c.Kind
	for _, line := range safetext.Wrap(c.Message, width) {
		t.line("  %-11s %s", label, line)
		label = ""
	}
	for _, line := range safetext.Wrap(words, width) {
		t.line("  %-11s | %s", "", line)
	}
}
