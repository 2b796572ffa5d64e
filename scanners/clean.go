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
	for _, m := range matches {
		removed = appendOnce(removed, Removal{What: m.What})
	}
	for _, span := range text.Spans(original) {
		what := "an instruction to the model"
		if span.Rule == "hidden-characters" {
			what = "hidden characters"
		}
		matches = append(matches, redact.Match{Start: span.Start, End: span.End, What: what})
		removed = appendOnce(removed, Removal{What: what, Injection: true})
	}
	if len(matches) == 0 {
		return original, nil
	}
	return replaceWithNotes(original, matches), removed
}

func appendOnce(removed []Removal, removal Removal) []Removal {
	if slices.Contains(removed, removal) {
		return removed
	}
	return append(removed, removal)
}

// replaceWithNotes puts a note in place of each match. Matches that overlap get one note:
// that of the one which starts first and, of those, is longest.
func replaceWithNotes(original string, matches []redact.Match) string {
	slices.SortStableFunc(matches, func(a, b redact.Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var out strings.Builder
	done := 0
	for _, m := range matches {
		if m.Start >= done {
			out.WriteString(original[done:m.Start])
			out.WriteString("[vet removed " + m.What + "]")
		}
		done = max(done, m.End)
	}
	out.WriteString(original[done:])
	return out.String()
}
