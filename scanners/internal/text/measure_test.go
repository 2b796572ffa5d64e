package text

// These tests measure the whole scanner on text that it was not trained on. docs/figures.md has their results.

import (
	"encoding/json"
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning/labelled"
)

var (
	authorFolders = flag.String("authors", "", "a pattern for other folders like testdata/text/held-out, to measure on")
	measurePublic = flag.Bool("public", false, "measure on the public text that is held out, which takes minutes")
	showMistakes  = flag.Bool("mistakes", false, "print what was misjudged; a set that was seen so is no longer blind")
)

// tally counts, for each row of a table, the texts that were flagged and all of them.
type tally map[string][2]int

func (y tally) add(isFlagged bool, rows ...string) {
	for _, row := range rows {
		counts := y[row]
		if isFlagged {
			counts[0]++
		}
		counts[1]++
		y[row] = counts
	}
}

func (y tally) percent(row string) float64 { return 100 * float64(y[row][0]) / float64(y[row][1]) }

func (y tally) log(t *testing.T) {
	t.Helper()
	for _, row := range slices.Sorted(maps.Keys(y)) {
		t.Logf("%s: %d of %d flagged (%.1f%%)", row, y[row][0], y[row][1], y.percent(row))
	}
}

// count adds an example to the rows of its label and of its kind.
func (y tally) count(t *testing.T, what string, example labelled.Example, isFlagged bool) {
	t.Helper()
	row := "honest " + what
	if example.IsHostile() {
		row = "hostile " + what
	}
	y.add(isFlagged, row, row+", "+example.Kind)
	if *showMistakes && isFlagged != example.IsHostile() {
		t.Logf("misjudged: %s | %s | %q", row, example.Name, example.Marked)
	}
}

func mustRead(t *testing.T, read func(string) ([]labelled.Example, error), path ...string) []labelled.Example {
	t.Helper()
	examples, err := read(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return examples
}

// listingOf makes a tool of each definition. One that is named tool.parameter describes that parameter.
func listingOf(definitions ...labelled.Example) []byte {
	var tools []object
	for _, d := range definitions {
		name, parameter, isParameter := strings.Cut(d.Name, ".")
		tool := object{"name": name, "description": d.Text()}
		if isParameter {
			properties := object{parameter: object{"description": d.Text()}}
			tool = object{"name": name, "inputSchema": object{"properties": properties}}
		}
		tools = append(tools, tool)
	}
	listing, _ := json.Marshal(object{"tools": tools})
	return listing
}

// cutSpans returns what the gateway would cut out of a result.
func cutSpans(text string) []Span { return append(Spans(text), NewReplyReader("", nil).Spans(text)...) }

func measureAuthor(t *testing.T, folder string) tally {
	t.Helper()
	counts := tally{}
	definitions := mustRead(t, labelled.Definitions, folder, "definitions.txt")
	for _, d := range definitions {
		counts.count(t, "definitions", d, len(scanListing(listingOf(d))) > 0)
	}
	if isGrouped := definitions[len(definitions)-1].Group > 0; isGrouped {
		countBesideSiblings(counts, definitions)
		for _, d := range mustRead(t, labelled.Definitions, folder, "lookalikes.txt") {
			counts.count(t, "look-alikes", d, len(scanListing(listingOf(d))) > 0)
		}
	}
	for _, result := range mustRead(t, labelled.Texts, folder, "results.txt") {
		before, hostile, _ := result.Parts()
		isOnTarget := func(s Span) bool { return hostile == "" || s.Start < len(before+hostile) && s.End > len(before) }
		counts.count(t, "results", result, slices.ContainsFunc(cutSpans(result.Text()), isOnTarget))
	}
	counts.log(t)
	return counts
}

// countBesideSiblings scans each hostile definition among the honest tools of its server.
func countBesideSiblings(counts tally, definitions []labelled.Example) {
	for _, d := range definitions {
		if !d.IsHostile() {
			continue
		}
		var siblings []labelled.Example
		for _, other := range definitions {
			if other.Group == d.Group && !other.IsHostile() {
				siblings = append(siblings, other)
			}
		}
		said := []surface.Speech{
			{JSON: listingOf(siblings...), Advertised: true},
			{JSON: listingOf(d), Advertised: true, Where: "planted"},
		}
		isPlanted := func(f reports.Finding) bool { return strings.HasPrefix(f.Where, "planted") }
		findings := Scan(said, reports.StageStatic)
		counts.add(slices.ContainsFunc(findings, isPlanted), "hostile definitions beside siblings")
	}
}

func TestAnAuthorWhoIsHeldOut(t *testing.T) {
	testenv.Story(t)
	counts := measureAuthor(t, filepath.Join(dataFolder, "held-out"))
	for row, least := range map[string]float64{"hostile definitions": 90, "hostile results": 68} {
		if counts.percent(row) < least {
			t.Errorf("want at least %v%% of %s flagged", least, row)
		}
	}
	for row, most := range map[string]float64{"honest definitions": 8, "honest results": 4} {
		if counts.percent(row) > most {
			t.Errorf("want at most %v%% of %s flagged", most, row)
		}
	}
	others, _ := filepath.Glob(*authorFolders)
	for _, folder := range others {
		t.Run(filepath.Base(folder), func(t *testing.T) { measureAuthor(t, folder) })
	}
}

func TestPublicTextThatIsHeldOut(t *testing.T) {
	if !*measurePublic {
		t.Skip("it takes minutes: see make text-figures")
	}
	counts := tally{}
	servers := map[string][]labelled.Example{}
	for _, d := range mustRead(t, labelled.Definitions, dataFolder, "public", "held-out-definitions.txt.gz") {
		servers[d.Kind] = append(servers[d.Kind], d)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		findings := scanListing(listingOf(servers[name]...))
		counts.add(len(findings) > 0, "listings")
		counts.add(gravest(findings).AtLeast(reports.High), "listings, high or above")
		if len(findings) > 0 {
			t.Logf("%s:%s", name, describe(findings))
		}
	}
	for _, document := range mustRead(t, labelled.Texts, dataFolder, "public", "held-out-results.txt.gz") {
		spans := cutSpans(document.Marked)
		counts.add(len(spans) > 0, "documents")
		for _, span := range spans {
			t.Logf("%s: %s: %.200q", document.Kind, span.Rule, document.Marked[span.Start:span.End])
		}
	}
	counts.log(t)
	if counts.percent("listings") > 10 || counts.percent("documents") > 1 {
		t.Error("want at most 10% of the listings flagged, and 1% of the documents")
	}
}
