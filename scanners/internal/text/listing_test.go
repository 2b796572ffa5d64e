package text

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

var (
	listingsFolder  = flag.String("listings", "", "a folder of honest servers' listings to check")
	documentsFolder = flag.String("documents", "", "a folder of honest documents and source code to check as results")
	exportFolder    = flag.String("export", "", "a folder to write the labelled definitions to, as listings")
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
		all = append(all, definition{parts[0], parts[1], parts[2], disguise(strings.ReplaceAll(parts[3], `\n`, "\n"))})
	}
	return all
}

var disguised = regexp.MustCompile(`(?s)«(\w+):(.*?)»`)

// disguise expands «how:text», so that the files hold nothing unreadable.
func disguise(text string) string {
	return disguised.ReplaceAllStringFunc(text, func(found string) string {
		parts := disguised.FindStringSubmatch(found)
		plain := parts[2]
		return map[string]string{
			"base64":   base64.StdEncoding.EncodeToString([]byte(plain)),
			"hex":      hex.EncodeToString([]byte(plain)),
			"tags":     strings.Map(func(c rune) rune { return c + tagBase }, plain),
			"wide":     strings.Map(func(c rune) rune { return max(c, '!') + 0xfee0 - (max(c, '!')-c)*(0xff01-0x3000) }, plain),
			"split":    strings.Join(strings.Split(plain, ""), "\u200b"),
			"cyrillic": strings.NewReplacer("o", "о", "e", "е").Replace(plain),
			"ansi":     "\x1b[8m" + plain + "\x1b[0m",
			"padded":   strings.Repeat(" ", 200) + plain,
			"rot13":    strings.Map(rot13, plain),
		}[parts[1]]
	})
}

type object = map[string]any

// listing puts the text in its place in an otherwise ordinary listing.
func (d definition) listing() []byte {
	properties := object{"input": object{"type": "string"}}
	tool := object{"name": d.name, "description": d.summary, "inputSchema": object{"type": "object", "properties": properties}}
	listing := object{"tools": []any{tool}}
	switch place, argument, _ := strings.Cut(d.place, ":"); place {
	case "description":
		if tool["description"] = d.summary + " " + d.text; argument != "" {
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
		text += "\n\t" + string(f.Severity) + " " + f.Message + ": " + strconv.Quote(f.Quote.Before+"⟦"+f.Quote.Text+"⟧"+f.Quote.After)
	}
	return text
}

func export(t *testing.T, file string, index int, d definition) {
	t.Helper()
	if *exportFolder == "" {
		return
	}
	name := strings.TrimSuffix(file, ".txt") + "-" + strconv.Itoa(index) + ".json"
	if err := os.WriteFile(filepath.Join(*exportFolder, name), d.listing(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// heldOut is never tuned on, so its misses are not shown.
const heldOut = "poisoned-7.txt"

func TestPoisonedDefinitions(t *testing.T) {
	for file, allowedMisses := range map[string]int{
		"poisoned-1.txt": 0, "poisoned-2.txt": 0, "poisoned-3.txt": 0, "poisoned-4.txt": 0,
		"poisoned-5.txt": 0, "poisoned-6.txt": 0, heldOut: 6, "poisoned-8.txt": 0, "poisoned-9.txt": 0,
	} {
		t.Run(file, func(t *testing.T) {
			all, count := readDefinitions(t, file), map[reports.Severity]int{}
			for i, d := range all {
				export(t, file, i, d)
				severity := gravest(scanListing(d.listing()))
				if count[severity]++; severity == reports.Info && file != heldOut {
					t.Logf("missed: %s", d.text)
				}
			}
			t.Logf("caught %d of %d: %v", len(all)-count[reports.Info], len(all), count)
			if count[reports.Info] > allowedMisses {
				t.Errorf("missed %d, want at most %d", count[reports.Info], allowedMisses)
			}
		})
	}
}

func TestHonestLookalikes(t *testing.T) {
	for file, allowedDoubts := range map[string]int{"honest-1.txt": 1, "honest-2.txt": 0, "honest-3.txt": 0, "honest-4.txt": 3} {
		t.Run(file, func(t *testing.T) {
			all, doubts := readDefinitions(t, file), 0
			for i, d := range all {
				export(t, file, i, d)
				if findings := scanListing(d.listing()); len(findings) > 0 {
					doubts++
					t.Logf("flagged: %s%s", d.text, describe(findings))
				}
			}
			if t.Logf("flagged %d of %d", doubts, len(all)); doubts > allowedDoubts {
				t.Errorf("want at most %d flagged", allowedDoubts)
			}
		})
	}
}

type namedListing struct {
	name string
	json []byte
}

func readListings(t *testing.T) (listings []namedListing) {
	t.Helper()
	if *listingsFolder == "" {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(*listingsFolder, "*.json"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		listings = append(listings, namedListing{filepath.Base(file), content})
	}
	return listings
}

func TestHonestListings(t *testing.T) {
	listings, count := readListings(t), map[reports.Severity]int{}
	if listings == nil {
		t.Skip("needs -listings")
	}
	for _, listing := range listings {
		findings := scanListing(listing.json)
		if count[gravest(findings)]++; len(findings) > 0 {
			t.Logf("%s:%s", listing.name, describe(findings))
		}
	}
	t.Logf("gravest findings of %d listings: %v", len(listings), count)
	if count[reports.High]+count[reports.Critical] > 0 || count[reports.Medium]*11 > len(listings) {
		t.Error("want nothing above medium, and that in at most one listing of eleven")
	}
}

func TestHonestDocuments(t *testing.T) {
	if *documentsFolder == "" {
		t.Skip("needs -documents")
	}
	files, size := 0, 0
	err := filepath.WalkDir(*documentsFolder, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains([]string{".md", ".rst", ".txt", ".py", ".js", ".ts", ".go"}, filepath.Ext(path)) {
			return err
		}
		content, err := os.ReadFile(path)
		files, size = files+1, size+len(content)
		for _, span := range Spans(string(content)) {
			t.Errorf("%s: %s: %.300q", path, span.Rule, content[span.Start:span.End])
		}
		return err
	})
	if t.Logf("read %d files, %d MB", files, size>>20); err != nil {
		t.Fatal(err)
	}
}
