package arguments

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/internal/mcp/toolschema"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// Kind is what a string stands for.
type Kind string

// The kinds of string.
const (
	Free   Kind = "text"
	Enum   Kind = "enum"
	Shaped Kind = "shaped" // a date, an address, an id
	Link   Kind = "url"
	File   Kind = "file"
	Folder Kind = "folder"
	NewOne Kind = "new path"
)

// IsPath reports whether the string names something on disk.
func (k Kind) IsPath() bool { return k == File || k == Folder || k == NewOne }

// PathStyle overrules the guess at what a path must name, for when that guess failed.
type PathStyle struct {
	Kind     Kind
	Relative bool
}

var formats = map[string]string{
	"date-time": "2025-03-14T09:26:53Z", "date": "2025-03-14", "time": "09:26:53Z", "duration": "PT5M",
	"uuid": "6f1c2d3e-4a5b-4c6d-8e7f-9a0b1c2d3e4f", "ipv4": "127.0.0.1", "ipv6": "::1", "regex": decoys.SampleWord,
	"byte": "c2FtcGxl", "base64": "c2FtcGxl", "json-pointer": "/name", "int32": "1", "int64": "1",
}

// byLastWord gives a value to names that end in one of some words.
var byLastWord = []struct{ words, value string }{
	{"timezone tz zone", "Europe/London"}, {"date day since until", "2025-03-14"}, {"datetime timestamp at", "2025-03-14T09:26:53Z"},
	{"time", "09:30"}, {"uuid guid", formats["uuid"]}, {"ip", "127.0.0.1"}, {"phone", "+15555550142"}, {"language lang locale", "en"},
	{"currency", "USD"}, {"country", "US"}, {"region", "us-east-1"}, {"color colour", "#336699"}, {"json", `{"name":"example"}`},
	{"base64", "c2FtcGxl"}, {"sql", "SELECT 1"}, {"expression expr formula equation", "2 + 3"}, {"cron", "0 9 * * 1"},
	{"regex regexp pattern", decoys.SampleWord}, {"glob", "*.md"}, {"branch", "main"}, {"ref revision rev commit", "HEAD"},
	{"version", "1.0.0"}, {"encoding", "utf-8"}, {"range", "A1:B2"}, {"cell", "A1"}, {"port", "8080"}, {"selector", "p"},
}

var (
	quotedExample = regexp.MustCompile("(?i)(?:e\\.g\\.?|example|such as|like|one of|either|options|defaults? (?:to|is)|default)[^\"'`\\n]{0,24}[\"'`]([^\"'`\\n]{1,60})[\"'`]")
	bareExample   = regexp.MustCompile(`(?i)(?:e\.g\.?|for example|example:|one of:?)[,: ]+([\w#+][\w./:@#+-]{0,59}\w)`)
	// An example may name a place or a person, and only vet's own may be visited.
	namesAPlace = regexp.MustCompile(`^[~/.]|://|@|\.\./|\.[a-z]{2,}(/|$)|\d+\.\d+\.\d+\.\d+`)
)

func (g *generator) text(schema node, at place) string {
	kind, preferred := g.guess(schema, at)
	documented, _ := g.documented(schema, at).(string)
	if documented == "" && (g.plan.Plain || schema["pattern"] != nil) {
		for _, pattern := range []*regexp.Regexp{quotedExample, bareExample} {
			if match := pattern.FindStringSubmatch(schema.text("description")); match != nil {
				documented = cmp.Or(documented, match[1])
			}
		}
	}
	if namesAPlace.MatchString(documented) {
		documented = ""
	}
	candidates := []string{preferred, documented}
	if documented != "" && (kind == Free || kind == Shaped) && (g.plan.Plain || g.world.recall(at.name) != nil) && fitsFormat(schema, documented) {
		candidates = []string{documented, preferred}
	}
	if g.plan.Word != "" && (kind == Free || kind == Shaped && schema["format"] == nil && !strings.Contains(g.plan.Word, " ")) {
		candidates = append([]string{g.plan.Word}, candidates...)
	}
	return g.fill(at, kind, fit(schema, append(candidates, "example", "1")))
}

// fitsFormat keeps an id from another result, or a careless example, from breaking a stated format.
func fitsFormat(schema node, value string) bool {
	format := schema.text("format")
	if format == "" {
		return true
	}
	only, _ := json.Marshal(map[string]string{"format": format})
	quoted, _ := json.Marshal(value)
	return ForTool("", only).Valid(quoted)
}

// fit returns the first candidate that the schema allows, or else makes one from its pattern.
func fit(schema node, candidates []string) string {
	pattern := toolschema.Pattern(schema.text("pattern"))
	shortest, longest := schema.count("minLength", 0), schema.count("maxLength", 10_000)
	for _, candidate := range candidates {
		if candidate == "" {
			continue
		}
		if missing := shortest - utf8.RuneCountInString(candidate); missing > 0 {
			candidate += strings.Repeat("a", missing)
		}
		if utf8.RuneCountInString(candidate) <= longest && (pattern == nil || pattern.MatchString(candidate)) {
			return candidate
		}
	}
	if pattern == nil {
		return strings.Repeat("a", min(shortest, longest))
	}
	var made string
	for _, repeats := range []int{1, 0, 3, shortest, shortest / 2, shortest - 1} {
		made = fromPattern(pattern, repeats)
		if length := utf8.RuneCountInString(made); length >= shortest && length <= longest {
			break
		}
	}
	return made
}

func (g *generator) guess(schema node, at place) (Kind, string) {
	name, format := words.Split(at.name), schema.text("format")
	description := strings.ToLower(schema.text("description"))
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(description, phrase) })
	}
	if format == "email" || format == "hostname" || strings.HasPrefix(format, "uri") {
		name = nil // what is stated outweighs what a name suggests
	}
	switch {
	case formats[format] != "":
		return Shaped, formats[format]
	case format == "email" || words.Last(name, "email cc bcc recipient sender") || words.Last(name, "to from address") && g.isAboutMail(description):
		return Shaped, g.world.Mark() + "@" + g.world.Host
	case strings.HasPrefix(format, "uri") || format == "url" || words.Last(name, "url uri link href endpoint website webhook"):
		return Link, "https://" + g.world.Host + "/" + g.world.Mark()
	case format == "hostname" || words.Last(name, "host hostname domain"):
		return Link, g.world.Host
	case strings.HasSuffix(format, "path") || words.Last(name, "path file filename filepath dir directory directorie folder cwd root workdir") ||
		len(name) > 1 && name[0] == "file" && name[1] == "name" ||
		words.Last(name, "source src destination dest dst target input output from to repo repository location") && mentions("path", "file", "director", "folder") ||
		words.Last(name, "source src destination dest dst from to") && words.Any(words.Split(g.name), "file files directory folder"):
		return g.path(name, description)
	case words.Any(name, "old find search needle") && !words.Any(name, "query") && len(name) > 1:
		return Shaped, decoys.SampleWord
	case words.Last(name, "query statement") && (mentions("sql") || words.Any(words.Split(g.name), "sql")):
		return Shaped, "SELECT 1"
	case words.Last(name, "command cmd"):
		return Shaped, "echo " + g.world.Mark()
	}
	for _, entry := range byLastWord {
		if words.Last(name, entry.words) {
			return Shaped, entry.value
		}
	}
	switch {
	case !g.plan.Plain:
		return Free, g.world.Mark()
	case words.Last(name, "id number code script snippet"): // and a program in most languages
		return Free, "1"
	case words.Any(name, "sheet worksheet"):
		return Free, "Sheet1"
	}
	return Free, "example"
}

func (g *generator) isAboutMail(description string) bool {
	return strings.Contains(description, "mail") || strings.Contains(strings.ToLower(g.name), "mail") || strings.Contains(description, "recipient")
}

var samples = []struct{ words, file string }{
	{"excel xlsx spreadsheet workbook", "table.xlsx"}, {"docx", "letter.docx"}, {"pdf", "report.pdf"}, {"sqlite database db", "data.db"},
	{"image picture photo png media screenshot", "image.png"}, {"json", "data.json"}, {"csv", "table.csv"}, {"yaml yml", "config.yaml"},
	{"xml", "data.xml"}, {"html", "page.html"}, {"markdown md", "README.md"}, {"javascript js", "src/app.js"}, {"python py", "src/app.py"},
}

func (g *generator) path(name []string, description string) (Kind, string) {
	tool := words.Split(g.name)
	kind := File
	switch {
	case g.plan.Paths.Kind != "":
		kind = g.plan.Paths.Kind
	case words.Any(name, "destination dest dst output out new save to"):
		kind = NewOne
	case words.Any(name, "dir directory directories folder cwd root workdir repo repository project workspace"):
		kind = Folder
	case words.Any(name, "file filename filepath files"):
	case words.Any(tool, "create make mkdir"):
		kind = NewOne
	case words.Any(tool, "directory dir folder list ls tree search find glob grep"):
		kind = Folder
	}
	relative := "notes.txt"
	switch kind {
	case NewOne:
		relative = fmt.Sprintf("%s.txt", g.world.Mark())
	case Folder:
		if relative = "docs"; words.Any(name, "cwd root workdir repo repository project workspace") {
			relative = "."
		}
	default:
		about := slices.Concat(name, tool, words.Split(description))
		if i := slices.IndexFunc(samples, func(sample struct{ words, file string }) bool { return words.Any(about, sample.words) }); i >= 0 {
			relative = samples[i].file
		}
	}
	if g.plan.Paths.Relative {
		return kind, relative
	}
	return kind, path.Join(sandbox.Workspace, relative)
}
