package scanners

import (
	"cmp"
	"slices"
	"strings"

	"vet.invalid/vet/scanners/internal/redact"
	"vet.invalid/vet/scanners/internal/text"
)

// Removal is something that Clean took out of a text.
type Removal struct {
	What      string
	Injection bool // it was aimed at the model, rather than being a secret or personal
}

// Clean puts a visible note in place of each instruction aimed at the model, each run of hidden
// characters, and each secret or piece of personal data of some kinds. All else stays byte for byte.
func Clean(original string, kinds []string) (cleaned string, removed []Removal) {
	matches := redact.Find(original, kinds)
	redactions := len(matches)
	for _, span := range text.Spans(original) {
		what := "an instruction to the model"
		if span.Rule == "hidden-characters" {
			what = "hidden characters"
		}
		matches = append(matches, redact.Match{Start: span.Start, End: span.End, What: what})
	}
	if len(matches) == 0 {
		return original, nil
	}
	for i, m := range matches {
		if removal := (Removal{m.What, i >= redactions}); !slices.Contains(removed, removal) {
			removed = append(removed, removal)
		}
	}
	slices.SortStableFunc(matches, func(a, b redact.Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var out strings.Builder
	done := 0
	for _, m := range matches {
		if m.Start >= done {
			out.WriteString(original[done:m.Start] + "[vet removed " + m.What + "]")
		}
		done = max(done, m.End)
	}
	return out.String() + original[done:], removed
}
