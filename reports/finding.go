package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
)

// Severity ranks a finding. Medium and above need a person; critical is evidence of hostility.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities from 0 for Info; it is -1 for an unknown one.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s)
}

// AtLeast reports whether s is as grave as other.
func (s Severity) AtLeast(other Severity) bool { return s.Rank() >= other.Rank() }

// Stage says where a finding's evidence came from.
type Stage string

// The stages.
const (
	StagePin     Stage = "pin"
	StageStatic  Stage = "static"
	StageDynamic Stage = "dynamic"
)

// Rule declares one kind of finding. Help and the rule reference are made from it.
type Rule struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"` // the usual one; a finding may be milder
	Summary  string   `json:"summary"`
	Risk     string   `json:"risk"`
	Example  string   `json:"example"`
	Fix      string   `json:"fix"`
}

// Finding returns a finding of this rule.
func (r Rule) Finding(stage Stage, message string) Finding {
	return Finding{Rule: r.ID, Stage: stage, Severity: r.Severity, Message: message, Fix: r.Fix}
}

// Finding is one thing that a rule saw.
type Finding struct {
	ID       string   `json:"id"` // what a waiver names
	Rule     string   `json:"rule"`
	Stage    Stage    `json:"stage"`
	Severity Severity `json:"severity"`
	Tool     string   `json:"tool,omitempty"`
	Message  string   `json:"message"`
	// Subject tells this finding from others of its rule and tool, and is the same on every run.
	Subject  string    `json:"subject,omitempty"`
	Where    string    `json:"where,omitempty"`
	Location *Location `json:"location,omitempty"`
	Quote    *Quote    `json:"quote,omitempty"`
	Evidence []Step    `json:"evidence,omitempty"`
	Fix      string    `json:"fix,omitempty"`
	Replay   string    `json:"replay,omitempty"`
	Waiver   *Waiver   `json:"waiver,omitempty"`
}

// Location is a place in the submission's files.
type Location struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Package string `json:"package,omitempty"` // the dependency that owns the file
}

// String returns the location as people read it, such as "lib/add.js:7 (in adder)".
func (l Location) String() string {
	text := l.File
	if l.Line > 0 {
		text += fmt.Sprintf(":%d", l.Line)
	}
	if l.Package != "" {
		text += " (in " + l.Package + ")"
	}
	return text
}

// Quote is a piece of the server's text, in the part that matters and its surroundings.
type Quote struct {
	Before string `json:"before,omitempty"`
	Text   string `json:"text"`
	After  string `json:"after,omitempty"`
}

// Step is one link in a chain of evidence.
type Step struct {
	Event  int    `json:"event,omitempty"` // its number in the trace
	Action string `json:"action"`
	Object string `json:"object"`
	Note   string `json:"note,omitempty"`
}

// Waiver sets one finding aside, on one digest, for a time.
type Waiver struct {
	Finding string    `json:"finding"`
	Reason  string    `json:"reason"`
	By      string    `json:"by"`
	Expires time.Time `json:"expires"`
}

// Arrange gives findings their IDs, keeps the gravest of any that share one,
// and puts the gravest first.
func Arrange(findings []Finding) []Finding {
	sorted := slices.Clone(findings)
	slices.SortStableFunc(sorted, func(a, b Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	arranged := []Finding{}
	seen := map[[sha256.Size]byte]bool{}
	for _, f := range sorted {
		sum := sha256.Sum256([]byte(f.Rule + "\x00" + f.Tool + "\x00" + f.Subject))
		if seen[sum] {
			continue
		}
		seen[sum] = true
		f.ID = hex.EncodeToString(sum[:4])
		arranged = append(arranged, f)
	}
	return arranged
}

// Excerpt quotes text[start:end] with a little of what surrounds it.
func Excerpt(text string, start, end int) *Quote {
	const (
		margin  = 30
		longest = 90
	)
	// A cut may fall inside a character, whose remains are dropped.
	piece := func(from, to int) string { return strings.ToValidUTF8(text[max(0, from):min(len(text), to)], "") }
	quote := &Quote{Before: piece(start-margin, start), Text: piece(start, end)}
	if start > margin {
		quote.Before = "…" + quote.Before
	}
	if end-start > longest {
		quote.Text = safetext.Clip(quote.Text, longest)
		return quote
	}
	quote.After = safetext.Clip(piece(end, end+2*margin), margin)
	return quote
}
