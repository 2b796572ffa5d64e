package reports

import (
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

const nothingToVet = "No target has changed, so there was nothing to vet."

// Write writes the batch in one of the Formats.
func (b Batch) Write(w io.Writer, format string) error {
	switch format {
	case "text":
		return b.writeText(w)
	case "json":
		return b.writeJSON(w)
	case "sarif":
		return b.writeSARIF(w)
	case "markdown":
		return b.writeMarkdown(w)
	case "html":
		return b.writeHTML(w)
	}
	return fmt.Errorf("there is no format %q: choose %s", format, strings.Join(Formats, ", "))
}

func (b Batch) isEmpty() bool { return len(b.Reports) == 0 && len(b.Failures) == 0 }
