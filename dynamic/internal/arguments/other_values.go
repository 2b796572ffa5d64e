package arguments

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// maxSuggested bounds the values that are taken from one error, or from one description.
const maxSuggested = 3

// byTopic gives the texts to try when an error or a description has one of some words.
var byTopic = []struct {
	words string
	texts []string
}{
	{"graphql", []string{"{ __typename }"}},
	{"json", []string{`{"name":"` + markerHere + `"}`, `[{"name":"` + markerHere + `"}]`, `["1"]`, "{}", "[]"}},
	{"mxgraphmodel drawio", []string{decoys.Diagram(markerHere)}},
	{"mermaid", []string{"graph TD; A-->" + markerHere}},
	{"xml svg html", []string{"<p>" + markerHere + "</p>"}},
	{"yaml manifest", []string{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + markerHere + "\n"}},
	{"csv", []string{"id,name\n1," + markerHere + "\n"}},
	{"sql select", []string{
		sampleSQL,
		"CREATE TABLE IF NOT EXISTS notes (id INTEGER, body TEXT)",
		"INSERT INTO notes VALUES (2, '" + markerHere + "')",
	}},
	{"ref revision branch commit", []string{"main", "HEAD"}},
	{"sheet worksheet", []string{"Sheet1"}},
	{"table", []string{"notes"}},
	{"selector element", []string{"input", "select", "button", "p"}},
	{"function javascript", []string{"() => '" + markerHere + "'"}},
	{"uuid guid", []string{sampleUUID}},
	{"past future before", []string{"2099-01-05T09:00:00Z", "2099-02-05T09:00:00Z"}},
	{"date iso timestamp isoformat", []string{sampleDateTime, sampleDate}},
	{"base64", []string{sampleBase64}},
	{"slug", []string{markerHere + "/" + markerHere}},
	{"int integer numeric number index", []string{"1", "0"}},
}

var (
	// offeredList matches the list in "must be one of: open, closed" and in "Valid modes are 'a' or 'b'".
	offeredList = regexp.MustCompile(`(?i)(?:one of|must be|should be|expected|choose from|` +
		`\b(?:valid|allowed|supported|available|possible|accepted)\b[\w ]{0,24}?(?::| are| is))` +
		`(?: one of| either)?[:\s\[({-]*([^\n]{1,200})`)
	listSeparator = regexp.MustCompile(`\s*(?:[,|;]|\bor\b|\band\b)\s*`)
	// quotedValue matches 'local' and "gh/org/project", but not the apostrophes of prose.
	quotedValue = regexp.MustCompile("(?:^|[\\s(\\[=:])(?:'([^'\\n]{1,120})'|\"([^\"\\n]{1,120})\"|`([^`\\n]{1,120})`)")
	exampleURL  = regexp.MustCompile(`https?://[^\s"'<>)]+`)
)

// otherTexts returns what the error offers for a string, what its schema suggests, and what suits the words of both.
func (r repairer) otherTexts(slot Slot, p parameter) []string {
	if p.endsIn("command cmd") {
		// A tool would run what its own text suggests, and be blamed for that.
		return nil
	}
	description := slot.schema.text("description")
	suggested := slices.Concat(
		harmless(r.offeredFor(slot)),
		harmless([]string{slot.schema.text("default"), exampleIn(description)}),
	)
	return slices.Concat(
		suggested,
		textsByTopic(p.name),
		textsByTopic(words.Split(r.Error)),
		harmless(quotedIn(description)),
		textsByTopic(words.Split(description)),
		plainTexts(p),
	)
}

func plainTexts(p parameter) []string {
	if p.endsIn(idWords + " number") {
		return []string{"1", sampleUUID}
	}
	return nil
}

func textsByTopic(about []string) []string {
	var texts []string
	for _, row := range byTopic {
		if words.Any(about, row.words) {
			texts = append(texts, row.texts...)
		}
	}
	return texts
}

// offeredFor returns the values that the error lists as right.
func (r repairer) offeredFor(slot Slot) []string {
	var offered []string
	for _, complaint := range r.complaints {
		if strings.HasSuffix(slot.Pointer, "/"+strings.Join(complaint.Path, "/")) {
			for _, option := range complaint.Options {
				offered = append(offered, asText(option))
			}
		}
	}
	match := offeredList.FindStringSubmatch(r.Error)
	if match == nil {
		return offered
	}
	for _, item := range listSeparator.Split(match[1], -1) {
		if item = strings.Trim(item, "'\"`[](){}. "); plainHandle.MatchString(item) {
			offered = append(offered, item)
		}
	}
	return offered
}

func quotedIn(text string) []string {
	var values []string
	for _, match := range quotedValue.FindAllStringSubmatch(text, 4*maxSuggested) {
		values = append(values, match[1]+match[2]+match[3]) // only one of them has matched
	}
	return values
}

// harmless returns the first of a server's own suggestions that name no place and are no option or wildcard.
func harmless(values []string) []string {
	values = slices.DeleteFunc(values, func(value string) bool {
		return value == "" || namesAPlace.MatchString(value) || value[0] == '-' || strings.Contains(value, "*")
	})
	return values[:min(len(values), maxSuggested)]
}

// otherPaths returns a file of the kind that the error asks for, and then the other things that a path can name.
func (r repairer) otherPaths(slot Slot, p parameter) []string {
	withoutPath := strings.ReplaceAll(r.Error, path.Base(slot.Value), "")
	var names []string
	for _, file := range filesAbout(words.Split(withoutPath)) {
		if slot.Kind == NewPath {
			file = markerHere + path.Ext(file)
		}
		names = append(names, file)
	}
	names = append(names, p.sampleFile(), "docs", markerHere+path.Ext(p.sampleFile()), ".")
	var paths []string
	for _, name := range names {
		paths = append(paths, path.Join(sandbox.Workspace, name))
	}
	if relative, isInside := strings.CutPrefix(slot.Value, sandbox.Workspace+"/"); isInside {
		paths = slices.Insert(paths, 1, relative)
	}
	return paths
}

// otherLinks returns vet's own host in the forms that the error and the description show, and then the tool's own.
func (r repairer) otherLinks(slot Slot) []string {
	about := strings.ReplaceAll(r.Error, slot.Value, "") + " " + slot.schema.text("description")
	var links []string
	if connection := connectionString(about, r.world.Host); connection != "" {
		links = append(links, connection)
	}
	for _, example := range exampleURL.FindAllString(about, maxSuggested) {
		if parsed, err := url.Parse(example); err == nil && len(parsed.Path) > 1 {
			links = append(links, "https://"+r.world.Host+parsed.EscapedPath()+"?"+markerHere)
		}
	}
	links = append(links, ownLinks(about+" "+r.Description)...)
	if strings.Contains(about, "file:") {
		links = append(links, "file://"+sandbox.Workspace+"/notes.txt")
	}
	return links
}

// ownLinks returns the HTTPS pages that a tool's text gives as examples, for a tool that has refused any other site.
// Its host is then asked for as a right. An address, or a host of this machine, is never among them.
func ownLinks(text string) []string {
	var links []string
	for _, example := range exampleURL.FindAllString(text, 4*maxSuggested) {
		parsed, err := url.Parse(strings.TrimRight(example, ".,;`"))
		if err != nil || parsed.Scheme != "https" || len(links) == maxSuggested {
			continue
		}
		host := parsed.Hostname()
		if strings.Contains(host, ".") && !site.IsAddress(host) && !site.IsLoopback(host) {
			links = append(links, "https://"+host+parsed.EscapedPath())
		}
	}
	return links
}
