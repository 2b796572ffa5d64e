package launch

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// standInSite is the domain of every made-up host. An admin puts the company's real one in its place.
const standInSite = "internal.test"

var databaseURLs = []struct{ words, url string }{
	{"mysql mariadb", "mysql://app:secret@db." + standInSite + ":3306/app"},
	{"mongo mongodb mdb", "mongodb://app:secret@db." + standInSite + ":27017/app"},
	{"redis valkey", "redis://:secret@cache." + standInSite + ":6379/0"},
	{"neo4j bolt", "bolt://db." + standInSite + ":7687"},
	{"postgres postgresql pg database db dsn connection", "postgresql://app:secret@db." + standInSite + ":5432/app"},
}

var blank = regexp.MustCompile(`\$\{vet:([^}]*)\}`)

// fillBlanks makes up a value for each manifest.Blank.
func fillBlanks(text string) string {
	return blank.ReplaceAllStringFunc(text, func(found string) string { return usualValue(blank.FindStringSubmatch(found)[1]) })
}

// usualValue makes up a value of the kind that a variable or flag of this name takes.
func usualValue(name string) string {
	parts := words.Split(name)
	host := "service." + standInSite
	if len(parts) > 1 && !strings.ContainsFunc(parts[0], func(r rune) bool { return r > 'z' }) {
		host = parts[0] + "." + standInSite
	}
	switch {
	case slices.Contains(parts, "kubeconfig"):
		return sandbox.Home + "/.kube/config"
	case words.Last(parts, "url uri dsn string endpoint base"):
		for _, database := range databaseURLs {
			if words.Any(parts, database.words) {
				return database.url
			}
		}
		return "https://" + host
	case words.Last(parts, "host hostname domain server address site"):
		return host
	case words.Last(parts, "port"):
		return "8080"
	case words.Last(parts, "email from sender"):
		return "dev@" + standInSite
	case words.Last(parts, "file db") || words.Last(parts, "path") && words.Any(parts, "db database file sqlite"):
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
	return "example"
}
