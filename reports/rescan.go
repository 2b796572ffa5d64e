package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// RescanSchema names the JSON form of a Rescan.
const RescanSchema = "vet.rescan/v1"

// What a re-scan makes of an entry's upstream.
const (
	Unchanged = "unchanged"
	Update    = "update"
	Drift     = "drift"
	Failed    = "error"
)

// Rescan is the summary of one run over the approved entries.
type Rescan struct {
	Schema  string         `json:"schema"`
	Results []RescanResult `json:"results"`
	Errors  []string       `json:"errors"` // that are no one entry's
}

// RescanResult is what became of one entry.
type RescanResult struct {
	Name        string      `json:"name"`
	Version     string      `json:"version"`
	Image       string      `json:"image"`
	Owner       string      `json:"owner,omitempty"`
	Status      string      `json:"status"`
	Revoked     bool        `json:"revoked"`
	NeedsPerson bool        `json:"needs_person"`
	Changes     []Change    `json:"changes"`
	Candidates  []Candidate `json:"candidates,omitempty"`
	Errors      []string    `json:"errors,omitempty"`
}

// Candidate is something other than the approved code, found upstream.
type Candidate struct {
	Kind    string `json:"kind"` // Update or Drift
	Version string `json:"version"`
	Image   string `json:"image"`
	Status  Status `json:"status"`
	Summary string `json:"summary"`
}

// Label names the entry for a person.
func (r RescanResult) Label() string { return strings.TrimSpace(r.Name + " " + r.Version) }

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

// next returns the commands by which a person would go on.
func (r RescanResult) next() (commands []string) {
	entry := func(image string) string { return safetext.ShellWords(r.Name + "@" + ShortDigest(image)) }
	for _, c := range r.Candidates {
		switch {
		case c.Status == Held:
			commands = append(commands, "vet approve "+entry(c.Image)+" --reason TEXT")
		case c.Status == Rejected && r.NeedsPerson:
			commands = append(commands, "vet show "+entry(c.Image), "vet reject "+entry(c.Image)+" --reason TEXT  # to say that a person has seen it")
		}
	}
	return commands
}

func (r *Rescan) tally() string {
	var parts []string
	for _, headline := range []string{"REVOKED", "DRIFT", "UPDATE", "LOOK", "ERROR", "ok"} {
		matching := slices.DeleteFunc(slices.Clone(r.Results), func(result RescanResult) bool { return result.headline() != headline })
		words := map[string]string{"LOOK": "to look at", "ERROR": "not checked", "ok": "unchanged", "UPDATE": "with an update", "DRIFT": "drifted", "REVOKED": "revoked"}
		if len(matching) > 0 {
			parts = append(parts, fmt.Sprint(len(matching), " ", words[headline]))
		}
	}
	if len(parts) == 0 {
		return "No entry is approved, so there was nothing to re-scan."
	}
	return "Re-scanned " + safetext.Count(len(r.Results), "approval") + ": " + strings.Join(parts, ", ") + "."
}

const changesShown = 16

// WriteText writes the summary for a person at a terminal.
func (r *Rescan) WriteText(w io.Writer) error {
	p := &page{}
	for _, result := range r.Results {
		p.line("%-8s %s  %s", result.headline(), result.Label(), ShortDigest(result.Image))
		for _, c := range result.Changes[:min(len(result.Changes), changesShown)] {
			p.line("         %-11s %s", c.Kind, c.Message)
			for _, line := range safetext.Wrap(marked(c.Words), 100) {
				p.line("         %-11s | %s", "", line)
			}
		}
		if more := len(result.Changes) - changesShown; more > 0 {
			p.line("         and %d more, listed by --format json", more)
		}
		for _, failure := range result.Errors {
			p.failure("         ", failure)
		}
		for _, command := range result.next() {
			p.line("         %-11s %s", "next", command)
		}
	}
	for _, failure := range r.Errors {
		p.failure("ERROR    ", failure)
	}
	p.line("%s", r.tally())
	_, err := io.WriteString(w, p.String())
	return err
}

// failure sets an error's later lines, which may quote a server, behind a bar.
func (p *page) failure(lead, failure string) {
	for i, line := range strings.Split(failure, "\n") {
		if line = strings.TrimPrefix(strings.TrimSpace(line), "| "); i > 0 {
			lead = strings.Repeat(" ", len(strings.TrimSuffix(lead, "| "))) + "| "
		}
		p.line("%s%s", lead, line)
	}
}

// WriteMarkdown writes the summary for a job's page.
func (r *Rescan) WriteMarkdown(w io.Writer) error {
	m := &markdown{}
	m.line("## Re-scan\n\n%s", r.tally())
	for _, result := range slices.DeleteFunc(slices.Clone(r.Results), RescanResult.isQuiet) {
		m.line("\n### %s: %s\n", result.headline(), code(result.Label()))
		m.changes(result.Changes)
		for _, failure := range result.Errors {
			m.line("- error: %s", code(failure))
		}
		for _, command := range result.next() {
			m.line("- next: %s", code(command))
		}
	}
	for _, failure := range r.Errors {
		m.line("\nError: %s", code(failure))
	}
	return m.writeTo(w)
}
