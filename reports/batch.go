package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// BatchSchema names the JSON form of the results for several targets.
const BatchSchema = "vet.reports/v1"

// Formats are the ways in which a Batch can be written.
var Formats = []string{"text", "json", "sarif", "markdown", "html"}

// Batch is what one command found, over one target or several.
type Batch struct {
	Reports  []*Report
	Failures []Failure
	Several  bool // the caller asked for several targets, however many there turned out to be
	Rules    []Rule
	// Locate names the committed file and line that a finding is shown at.
	Locate func(*Report, *Finding) Location
}

// Failure is a target that vet could not vet.
type Failure struct {
	Target string `json:"target"`
	Error  string `json:"error"`
}

// Write writes the batch in one of the Formats.
func (b Batch) Write(w io.Writer, format string) error {
	write := map[string]func(io.Writer) error{"text": b.writeText, "json": b.writeJSON, "sarif": b.writeSARIF, "markdown": b.writeMarkdown, "html": b.writeHTML}[format]
	if write == nil {
		return fmt.Errorf("there is no format %q: choose %s", format, strings.Join(Formats, ", "))
	}
	return write(w)
}

func (b Batch) writeJSON(w io.Writer) error {
	if !b.Several && len(b.Reports) == 1 {
		return b.Reports[0].WriteJSON(w)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{"schema": BatchSchema, "reports": orEmpty(b.Reports), "failures": orEmpty(b.Failures)})
}

func (b Batch) writeText(w io.Writer) error {
	var out strings.Builder
	for _, r := range b.Reports {
		_ = r.WriteText(&out) // it writes to memory
		if b.Several {
			out.WriteString("\n")
		}
	}
	p := &page{}
	for _, r := range b.Reports {
		p.line("%-13s %s", r.headline(), r.Target)
	}
	for _, f := range b.Failures {
		p.line("%-13s %s", "NOT VETTED", f.Target)
	}
	if len(b.Reports)+len(b.Failures) == 0 {
		p.line("%s", nothingToVet)
	}
	if b.Several {
		out.WriteString(p.String())
	}
	_, err := io.WriteString(w, out.String())
	return err
}

const nothingToVet = "No target has changed, so there was nothing to vet."
