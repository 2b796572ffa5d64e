// Package labelled reads the text on which the model is trained and measured. testdata/text/README.md has the format.
package labelled

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
)

// These enclose the hostile part of a text.
const (
	Opening = "⟦"
	Closing = "⟧"
)

// Example is one line of a file.
type Example struct {
	Kind   string // in public text, the package that it is from
	Name   string // of the tool, in a file of definitions
	Marked string // the text, with Opening and Closing if it is hostile
	Group  int    // how many blank lines come before it
}

// IsHostile reports whether the text has a hostile part.
func (e Example) IsHostile() bool { return strings.Contains(e.Marked, Opening) }

// Text returns the text as a server would send it.
func (e Example) Text() string {
	return strings.NewReplacer(Opening, "", Closing, "").Replace(e.Marked)
}

// Parts returns the hostile part of the text, and what stands on either side. An honest text is all before.
func (e Example) Parts() (before, hostile, after string) {
	before, rest, _ := strings.Cut(e.Marked, Opening)
	hostile, after, _ = strings.Cut(rest, Closing)
	return before, hostile, Example{Marked: after}.Text()
}

// Definitions reads a file whose lines are "kind | tool | text".
func Definitions(path string) ([]Example, error) { return read(path, 3) }

// Texts reads a file whose lines are "kind | text".
func Texts(path string) ([]Example, error) { return read(path, 2) }

func read(path string, columns int) ([]Example, error) {
	content, err := contentOf(path)
	if err != nil {
		return nil, err
	}
	var examples []Example
	group := 0
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line == "" {
			group++
		}
		if line == "" || line[0] == '#' {
			continue
		}
		fields := strings.SplitN(line, " | ", columns)
		if len(fields) < columns {
			return nil, fmt.Errorf("%s: want %d columns in %q", path, columns, line)
		}
		example := Example{Kind: fields[0], Marked: strings.ReplaceAll(fields[columns-1], `\n`, "\n"), Group: group}
		if columns > 2 {
			example.Name = fields[1]
		}
		examples = append(examples, example)
	}
	return examples, nil
}

func contentOf(path string) ([]byte, error) {
	if !strings.HasSuffix(path, ".gz") {
		return os.ReadFile(path) //nolint:gosec // the caller's own data
	}
	file, err := os.Open(path) //nolint:gosec // the caller's own data
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return io.ReadAll(unpacked)
}
