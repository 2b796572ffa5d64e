package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// madeUpSite is the domain of every made-up host. An admin puts the company's real one in its place.
const madeUpSite = "internal.test"

// madeUpHostName matches a made-up host, or a mail address at that site, in any value.
var madeUpHostName = regexp.MustCompile(`(^|[./@=])` + regexp.QuoteMeta(madeUpSite) + `($|[^\w.-])`)

// hasMadeUpHost also tells a made-up value that has lost its mark, as in a manifest that vet wrote.
func hasMadeUpHost(value string) bool { return madeUpHostName.MatchString(value) }

// madeUpWord is the value of a setting whose name suggests no other.
const madeUpWord = "example"

var databaseURLs = []struct{ words, url string }{
	{"mysql mariadb", "mysql://app:secret@db." + madeUpSite + ":3306/app"},
	{"mongo mongodb mdb", "mongodb://app:secret@db." + madeUpSite + ":27017/app"},
	{"redis valkey", "redis://:secret@cache." + madeUpSite + ":6379/0"},
	{"neo4j bolt", "bolt://db." + madeUpSite + ":7687"},
	{"postgres postgresql pg database db dsn connection", "postgresql://app:secret@db." + madeUpSite + ":5432/app"},
}

var blank = regexp.MustCompile(`\$\{vet:([^}]*)\}`)

// fillBlanks makes up a value for each manifest.Blank.
func fillBlanks(text string) string {
	return blank.ReplaceAllStringFunc(text, func(found string) string {
		return madeUpValue(blank.FindStringSubmatch(found)[1])
	})
}

// markVariable records whether a variable's value is made up.
func (p *Plan) markVariable(name string, isMadeUp bool) {
	var marked []string
	for _, other := range p.MadeUp.Env {
		if other != name {
			marked = append(marked, other)
		}
	}
	if isMadeUp {
		marked = append(marked, name)
	}
	p.MadeUp.Env = marked
}

// markArgument records that the value in a word of the command line is made up.
func (p *Plan) markArgument(word string) {
	if !slices.Contains(p.MadeUp.Args, word) {
		p.MadeUp.Args = append(slices.Clone(p.MadeUp.Args), word)
	}
}

// madeUpValue makes up a value of the kind that a variable or flag of this name takes.
func madeUpValue(name string) string {
	parts := words.Split(name)
	switch {
	case slices.Contains(parts, "kubeconfig"):
		return sandbox.Home + "/.kube/config"
	case words.Last(parts, "url uri dsn string endpoint base"):
		return madeUpURL(parts)
	case words.Last(parts, "host hostname domain server address site"):
		return madeUpHost(parts)
	case words.Last(parts, "port"):
		return "8080"
	case words.Last(parts, "email from sender"):
		return "dev@" + madeUpSite
	case words.Last(parts, "file db"), words.Last(parts, "path") && words.Any(parts, "db database file sqlite"):
		return sandbox.Workspace + "/" + strings.Join(parts, "-")
	case words.Last(parts, "dir directory directorie folder path root home workspace repository repo vault"):
		return sandbox.Workspace
	case words.Last(parts, "region"):
		return "us-east-1"
	case words.Last(parts, "enabled mode only") || words.Any(parts, "enable disable allow use"):
		return "false"
	case words.Last(parts, "transport"):
		return "stdio"
	}
	return madeUpWord
}

func madeUpURL(nameParts []string) string {
	for _, database := range databaseURLs {
		if words.Any(nameParts, database.words) {
			return database.url
		}
	}
	return "https://" + madeUpHost(nameParts)
}

// madeUpHost names a host after the first word of a setting, so that JIRA_URL and WIKI_URL get different ones.
func madeUpHost(nameParts []string) string {
	isBeyondASCII := func(r rune) bool { return r > 'z' }
	if len(nameParts) < 2 || strings.ContainsFunc(nameParts[0], isBeyondASCII) {
		return "service." + madeUpSite
	}
	return nameParts[0] + "." + madeUpSite
}

// fillInMark matches what a README writes where the reader is to put a value, such as <your-site>.
var fillInMark = regexp.MustCompile(
	`(?i)<[^>]*>|\$\{.*\}|\{\{.*\}\}|your|xxx|\.\.\.|example|placeholder|changeme|[_ -]here\b|^\[.*\]$`)

// fromExample turns a README's example value into one that works in the sandbox and names no real place.
func fromExample(name, value string) string {
	scheme, _, hasScheme := strings.Cut(value, "://")
	switch {
	case hasScheme && !strings.HasPrefix(scheme, "http"):
		return madeUpValue(scheme + "_url")
	case hasScheme && fillInMark.MatchString(value):
		return madeUpValue(name + "_url")
	case isExamplePath(value):
		return pathInWorkspace(value)
	case value == "" || fillInMark.MatchString(value):
		return madeUpValue(cmp.Or(name, value))
	}
	return value
}

func isExamplePath(value string) bool {
	return strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~") ||
		strings.Contains(value, `:\`) || strings.Contains(value, "path/to")
}

// pathInWorkspace returns the workspace for a folder's path, and a file in it for a file's.
func pathInWorkspace(example string) string {
	extension := path.Ext(example)
	if extension == "" || strings.HasPrefix(path.Base(example), ".") {
		return sandbox.Workspace
	}
	return sandbox.Workspace + "/data" + extension
}
