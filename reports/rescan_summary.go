package reports

import (
	"fmt"
	"io"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	shownRescanChanges = 16
	// rescanIndent is as wide as the column of headlines.
	rescanIndent = "         "
)

// rescanTallyWords says how the tally counts the results with each headline, the gravest first.
var rescanTallyWords = []struct{ headline, words string }{
	{"REVOKED", "revoked"},
	{"DRIFT", "drifted"},
	{"UPDATE", "with an update"},
	{"LOOK", "to look at"},
	{"ERROR", "not checked"},
	{"ok", "unchanged"},
}

func (r RescanResult) headline() string {
	switch {
	case r.Revoked:
		return "REVOKED"
	case r.Status == Unchanged && r.NeedsPerson:
		return "LOOK"
	case r.Status == Unchanged:
		return "ok"
	}
	return strings.ToUpper(r.Status)
}

func (r RescanResult) isQuiet() bool { return r.headline() == "ok" && len(r.Changes) == 0 }

// nextCommands returns the commands with which a person deals with what was found upstream.
func (r RescanResult) nextCommands() []string {
	var commands []string
	for _, candidate := range r.Candidates {
		entry := entryArgument(r.Name, candidate.Image)
		switch {
		case candidate.Status == Held:
			commands = append(commands, "vet approve "+entry+" --reason TEXT")
		case candidate.Status == Rejected && r.NeedsPerson:
			commands = append(commands, "vet show "+entry)
			commands = append(commands, "vet reject "+entry+" --reason TEXT  # to say that a person has seen it")
		}
	}
	return commands
}

func (r *Rescan) tally() string {
	counts := map[string]int{}
	for _, result := range r.Results {
		counts[result.headline()]++
	}
	var parts []string
	for _, kind := range rescanTallyWords {
		if count := counts[kind.headline]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", kind.words))
		}
	}
	if len(parts) == 0 {
		return "No entry is approved, so there was nothing to re-scan."
	}
	return "Re-scanned " + safetext.Count(len(r.Results), "approval") + ": " + strings.Join(parts, ", ") + "."
}

// WriteText writes the summary for a person at a terminal.
func (r *Rescan) WriteText(w io.Writer) error {
	out := &terminal{}
	for _, result := range r.Results {
		out.rescanResult(result)
	}
	for _, failure := range r.Errors {
		out.rescanError("ERROR", failure)
	}
	out.line("%s", r.tally())
	return out.writeTo(w)
}

func (t *terminal) rescanResult(result RescanResult) {
	t.line("%-8s %s  %s", result.headline(), result.Label(), ShortDigest(result.Image))
	for _, change := range firstOf(result.Changes, shownRescanChanges) {
		t.line(rescanIndent+"%-11s %s", change.Kind, change.Message)
		for _, line := range safetext.Wrap(wordDiff(change.Words), 100) {
			t.line(rescanIndent+"%-11s | %s", "", line)
		}
	}
	if more := len(result.Changes) - shownRescanChanges; more > 0 {
		t.line(rescanIndent+"and %d more, listed by --format json", more)
	}
	for _, failure := range result.Errors {
		t.rescanError("", failure)
	}
	for _, command := range result.nextCommands() {
		t.line(rescanIndent+"%-11s %s", "next", command)
	}
}

// rescanError writes an error. Its later lines may quote a server, so they stand behind a bar.
func (t *terminal) rescanError(headline, failure string) {
	for i, line := range strings.Split(failure, "\n") {
		line = strings.TrimPrefix(strings.TrimSpace(line), "| ")
		if i == 0 {
			t.line("%-8s %s", headline, line)
		} else {
			t.line(rescanIndent+"| %s", line)
		}
	}
}

// WriteMarkdown writes the summary for a job's page.
func (r *Rescan) WriteMarkdown(w io.Writer) error {
	out := &markdown{}
	out.line("## Re-scan\n\n%s", r.tally())
	for _, result := range r.Results {
		if !result.isQuiet() {
			out.rescanResult(result)
		}
	}
	for _, failure := range r.Errors {
		out.line("\nError: %s", codeSpan(failure))
	}
	return out.writeTo(w)
}

func (m *markdown) rescanResult(result RescanResult) {
	m.line("\n### %s: %s\n", result.headline(), codeSpan(result.Label()))
	m.changes(result.Changes)
	for _, failure := range result.Errors {
		m.line("- error: %s", codeSpan(failure))
	}
	for _, command := range result.nextCommands() {
		m.line("- next: %s", codeSpan(command))
	}
}
