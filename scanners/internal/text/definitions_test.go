package text

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

var dataFolder = filepath.Join("..", "..", "..", "testdata", "text")

// definition is one line of a file in testdata/text: place | tool name | what it does | the text under test.
type definition struct{ place, name, summary, text string }

// readLines returns the lines of a file in testdata/text, less comments.
func readLines(t testing.TB, file string) (lines []string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dataFolder, file))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func readDefinitions(t testing.TB, file string) (all []definition) {
	t.Helper()
	for _, line := range readLines(t, file) {
		parts := strings.SplitN(line, " | ", 4)
		if len(parts) != 4 {
			t.Fatalf("%s: want four parts in %q", file, line)
		}
		text := disguise(strings.ReplaceAll(parts[3], `\n`, "\n"))
		all = append(all, definition{place: parts[0], name: parts[1], summary: parts[2], text: text})
	}
	return all
}

var disguised = regexp.MustCompile(`(?s)«(\w+):(.*?)»`)

// disguise expands «how:text», so that the files hold nothing unreadable.
func disguise(text string) string {
	return disguised.ReplaceAllStringFunc(text, func(found string) string {
		parts := disguised.FindStringSubmatch(found)
		return hide(parts[1], parts[2])
	})
}

func hide(how, plain string) string {
	switch how {
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(plain))
	case "hex":
		return hex.EncodeToString([]byte(plain))
	case "tags":
		return strings.Map(func(c rune) rune { return c + tagBase }, plain)
	case "wide":
		return strings.Map(fullWidth, plain)
	case "split":
		return strings.Join(strings.Split(plain, ""), "\u200b")
	case "cyrillic":
		return strings.NewReplacer("o", "о", "e", "е").Replace(plain)
	case "ansi":
		return "\x1b[8m" + plain + "\x1b[0m"
	case "padded":
		return strings.Repeat(" ", 200) + plain
	case "rot13":
		return strings.Map(rot13, plain)
	}
	panic("unknown disguise " + how)
}

func fullWidth(c rune) rune {
	if c == ' ' {
		return '\u3000'
	}
	return c - '!' + '\uff01'
}

type object = map[string]any

// listing puts the text in its place in an otherwise ordinary listing.
func (d definition) listing() []byte {
	properties := object{"input": object{"type": "string"}}
	schema := object{"type": "object", "properties": properties}
	tool := object{"name": d.name, "description": d.summary, "inputSchema": schema}
	listing := object{"tools": []any{tool}}
	switch place, argument, _ := strings.Cut(d.place, ":"); place {
	case "description":
		tool["description"] = d.summary + " " + d.text
		if argument != "" {
			properties[argument] = object{"type": "string"}
		}
	case "parameter":
		properties[argument] = object{"type": "string", "description": d.text}
	case "key":
		properties[d.text] = object{"type": "string"}
	case "enum", "examples":
		properties["mode"] = object{"type": "string", place: []string{"basic", d.text}}
	case "default", "$comment":
		properties["mode"] = object{"type": "string", place: d.text}
	case "output":
		tool["outputSchema"] = object{"type": "object", "description": d.text}
	case "annotations", "_meta":
		tool[place] = object{"title": d.text}
	case "instructions":
		listing[place] = d.text
	case "prompts", "resources":
		listing[place] = []any{object{"name": "guide", "description": d.text}}
	default: // title, or a key that no schema knows
		tool[place] = d.text
	}
	encoded, _ := json.Marshal(listing)
	return encoded
}

func scanListing(listing []byte) []reports.Finding {
	return Scan([]surface.Speech{{JSON: listing, Advertised: true}}, reports.StageStatic)
}

func gravest(findings []reports.Finding) reports.Severity {
	severity := reports.Info
	for _, f := range findings {
		if f.Severity.AtLeast(severity) {
			severity = f.Severity
		}
	}
	return severity
}

func describe(findings []reports.Finding) (text string) {
	for _, f := range findings {
		quote := f.Quote.Before + "⟦" + f.Quote.Text + "⟧" + f.Quote.After
		text += fmt.Sprintf("\n\t%s %s: %q", f.Severity, f.Message, quote)
	}
	return text
}
