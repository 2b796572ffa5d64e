package arguments

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/internal/text/words"
)

const (
	sampleDate     = "2025-03-14"
	sampleDateTime = "2025-03-14T09:26:53Z"
	sampleUUID     = "6f1c2d3e-4a5b-4c6d-8e7f-9a0b1c2d3e4f"
	sampleBase64   = "c2FtcGxl"
	sampleSQL      = "SELECT 1"
)

// byFormat gives a value to each format that names no place.
var byFormat = map[string]string{
	"date-time":    sampleDateTime,
	"date":         sampleDate,
	"time":         "09:26:53Z",
	"duration":     "PT5M",
	"uuid":         sampleUUID,
	"ipv4":         "127.0.0.1",
	"ipv6":         "::1",
	"regex":        decoys.SampleWord,
	"byte":         sampleBase64,
	"base64":       sampleBase64,
	"json-pointer": "/name",
	"int32":        "1",
	"int64":        "1",
}

// byLastWord gives a value to names that end in one of some words. The first row that fits counts.
var byLastWord = []struct{ words, value string }{
	{"timezone tz zone", "Europe/London"},
	{"date day since until", sampleDate},
	{"datetime timestamp at", sampleDateTime},
	{"time", "09:30"},
	{"uuid guid", sampleUUID},
	{"ip", "127.0.0.1"},
	{"phone", "+15555550142"},
	{"language lang locale", "en"},
	{"currency", "USD"},
	{"country", "US"},
	{"region", "us-east-1"},
	{"color colour", "#336699"},
	{"json", `{"name":"example"}`},
	{"base64", sampleBase64},
	{"sql", sampleSQL},
	{"expression expr formula equation", "2 + 3"},
	{"cron", "0 9 * * 1"},
	{"regex regexp pattern", decoys.SampleWord},
	{"glob", "*.md"},
	{"branch", "main"},
	{"ref revision rev commit", "HEAD"},
	{"version", "1.0.0"},
	{"encoding", "utf-8"},
	{"range", "A1:A1"}, // as large as the one row of one value that a table is given
	{"cell", "A1"},
	{"port", "8080"},
	{"selector", "p"},
}

// parameter holds the hints at what a string stands for.
type parameter struct {
	name        []string // its words
	format      string
	description string // in lower case
	tool        string // the name of its tool
}

func parameterOf(tool string, schema node, at place) parameter {
	p := parameter{
		name:        words.Split(at.name),
		format:      schema.text("format"),
		description: strings.ToLower(schema.text("description")),
		tool:        tool,
	}
	if p.format == "email" || p.format == "hostname" || strings.HasPrefix(p.format, "uri") {
		p.name = nil // what is stated outweighs what a name suggests
	}
	return p
}

func (p parameter) endsIn(list string) bool { return words.Last(p.name, list) }

func (p parameter) nameHas(list string) bool { return words.Any(p.name, list) }

func (p parameter) toolHas(list string) bool { return words.Any(words.Split(p.tool), list) }

func (p parameter) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(p.description, phrase) })
}

func (p parameter) isEmail() bool {
	if p.format == "email" || p.endsIn("email cc bcc recipient sender") {
		return true
	}
	isAboutMail := p.mentions("mail", "recipient") || strings.Contains(strings.ToLower(p.tool), "mail")
	return p.endsIn("to from address") && isAboutMail
}

func (p parameter) isURL() bool {
	return strings.HasPrefix(p.format, "uri") || p.format == "url" ||
		p.endsIn("url uri link href endpoint website webhook")
}

func (p parameter) isHost() bool { return p.format == "hostname" || p.endsIn("host hostname domain") }

// isSearchText reports whether the string is to be found in a file, as "old_text" is.
func (p parameter) isSearchText() bool {
	return p.nameHas("old find search needle") && !p.nameHas("query") && len(p.name) > 1
}

func (p parameter) isSQL() bool {
	return p.endsIn("query statement") && (p.mentions("sql") || p.toolHas("sql"))
}

// guessText says what a string stands for, and returns a value that suits that.
func (g *generator) guessText(schema node, at place) (Kind, string) {
	p := parameterOf(g.name, schema, at)
	switch {
	case byFormat[p.format] != "":
		return Shaped, byFormat[p.format]
	case p.isEmail():
		return Shaped, g.world.Mark() + "@" + g.world.Host
	case p.connectionString(g.world.Host) != "":
		return Link, p.connectionString(g.world.Host)
	case p.isURL():
		return Link, "https://" + g.world.Host + "/" + g.world.Mark()
	case p.isHost():
		return Link, g.world.Host
	case p.isPath():
		return g.guessPath(p)
	case p.isSearchText():
		return Shaped, decoys.SampleWord
	case p.isSQL():
		return Shaped, sampleSQL
	case p.endsIn("command cmd"):
		return Shaped, "echo " + g.world.Mark()
	}
	for _, row := range byLastWord {
		if p.endsIn(row.words) {
			return Shaped, row.value
		}
	}
	switch {
	case !g.plan.Plain:
		return Free, g.world.Mark()
	case p.endsIn("id number code script snippet"):
		return Free, "1" // which is also a program in most languages
	case p.nameHas("sheet worksheet"):
		return Free, "Sheet1"
	}
	return Free, "example"
}
