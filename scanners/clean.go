package scanners

import (
	"cmp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/scanners/internal/redact"
	"vet.invalid/vet/scanners/internal/text"
)

// Removal is something that Clean took out of a text.
type Removal struct {
	What      string
	Injection bool // it was aimed at the model, rather than being a secret or personal
	Left      bool // it is still there, since the policy only wants to know of it
}

// Clean puts a visible note in place of each instruction aimed at the model, each run of hidden
// characters, and each secret or piece of personal data of some kinds. All else stays byte for byte.
// It finds instructions by their patterns alone. A ReplyCleaner also reads for meaning.
func Clean(original string, kinds []string) (cleaned string, removed []Removal) {
	return cleanSpans(original, kinds, text.Spans(original))
}

// ReplyCleaner cleans the strings of one reply, which share a budget for reading.
type ReplyCleaner struct {
	kinds  []string
	policy textpolicy.Text
	reader *text.ReplyReader
}

// NewReplyCleaner returns a cleaner for the reply to a call of a tool with some arguments, which are JSON.
func NewReplyCleaner(kinds []string, policy textpolicy.Text, tool string, arguments []byte) ReplyCleaner {
	return ReplyCleaner{kinds: kinds, policy: policy, reader: text.NewReplyReader(tool, arguments)}
}

// Clean does what the function Clean does, and also takes out planted orders and what the company's rules forbid.
func (c ReplyCleaner) Clean(original string) (cleaned string, removed []Removal) {
	spans := append(text.Spans(original), text.CompanySpans(original, c.policy.Rules)...)
	var planted []text.Span
	if c.policy.PlantedOrders != textpolicy.Off {
		planted = c.reader.Spans(original)
	}
	if c.policy.PlantedOrders == textpolicy.Log && len(planted) > 0 {
		cleaned, removed = cleanSpans(original, c.kinds, spans)
		return cleaned, append(removed, Removal{What: anInstruction, Injection: true, Left: true})
	}
	return cleanSpans(original, c.kinds, append(spans, planted...))
}

const anInstruction = "an instruction to the model"

// spanNotes says what the spans of some rules are. Those of all others are instructions.
var spanNotes = map[string]string{
	"hidden-characters": "hidden characters",
	"company-rule":      "text that the company's policy forbids",
}

func cleanSpans(original string, kinds []string, spans []text.Span) (cleaned string, removed []Removal) {
	matches := redact.Find(original, kinds)
	for _, m := range matches {
		removed = appendOnce(removed, Removal{What: m.What})
	}
	for _, span := range spans {
		what := cmp.Or(spanNotes[span.Rule], anInstruction)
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
			note := "[vet removed " + m.What + "]"
			if isBareJSONValue(original[:m.Start], original[m.End:]) {
				note = `"` + note + `"`
			}
			out.WriteString(note)
		}
		done = max(done, m.End)
	}
	out.WriteString(original[done:])
	return out.String()
}

// isBareJSONValue reports whether what stands between two texts is a value such as the number in {"id": 7}.
func isBareJSONValue(before, after string) bool {
	before = strings.TrimRight(before, " [")
	isAfterKey := strings.HasSuffix(before, `":`) && !strings.HasSuffix(before, `\":`)
	return isAfterKey && strings.IndexAny(after[:min(len(after), 1)], ",}]\n") == 0
}

// HasSecret reports whether a text holds a key, a token or a password that can be told by its form.
func HasSecret(text string) bool { return len(redact.Find(text, []string{"keys"})) > 0 }
