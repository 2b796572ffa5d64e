package launch

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
)

// hints are what a server's own files say of how to start it.
type hints struct {
	snippet   snippet
	variables []string // those that its code reads, in order of appearance
	code      string
}

// snippet is a client's configuration for the server, as a README shows it.
type snippet struct {
	Command string
	Args    []string
	Env     map[string]any
}

var (
	// readsVariable matches process.env.NAME, os.environ["NAME"], os.Getenv("NAME") and their like.
	readsVariable = regexp.MustCompile(`(?:\benv\.|(?:\benv|environ)\[["']|` +
		`(?:[gG]etenv|environ\.get|LookupEnv|[gG]et_?[eE]nv\w*|env)\(\s*["'])([A-Z][A-Z0-9_]{2,})\b`)
	// platformVariable matches the variables that a server may read, but never needs to be given.
	platformVariable = regexp.MustCompile(`^(NODE|NPM|PYTHON|PIP|UV|XDG|LC|LD|SSL|ERR|CI|GITHUB_ACTIONS|HOME|PATH|` +
		`USER|SHELL|TERM|LANG|TZ|TMP|TEMP|DEBUG|LOG|NO_COLOR|FORCE_COLOR|HTTPS?_PROXY|NO_PROXY|OTEL|MODULE_NOT)` +
		`(_|$|PATH|HOME|DIR)`)
)

func readHints(program sandbox.Program) hints {
	const maxVariables = 500
	var variables []string
	var code strings.Builder
	for _, text := range program.OwnSource() {
		code.WriteString(text)
		for _, match := range readsVariable.FindAllStringSubmatch(text, -1) {
			name := match[1]
			isNew := !slices.Contains(variables, name)
			if isNew && len(variables) < maxVariables && !platformVariable.MatchString(name) {
				variables = append(variables, name)
			}
		}
	}
	readme := program.ReadText(topmostFile(program, "readme.md", "metadata", "readme", "readme.rst"))
	return hints{snippet: firstSnippet(readme), variables: variables, code: code.String()}
}

// variablesWhere returns those of the variables that the code reads which pass a test.
func (h hints) variablesWhere(wanted func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(h.variables), func(name string) bool { return !wanted(name) })
}

// topmostFile returns the server's own file that has one of some names, in any case, and is nearest the top.
func topmostFile(program sandbox.Program, names ...string) string {
	best := ""
	for file := range program.OwnFiles() {
		isHigher := best == "" || strings.Count(file, "/") < strings.Count(best, "/")
		if isHigher && slices.Contains(names, strings.ToLower(path.Base(file))) {
			best = file
		}
	}
	return best
}

var commandKey = regexp.MustCompile(`"command"\s*:`)

// firstSnippet returns the first JSON object in a README that starts a package, with only the server's own arguments.
func firstSnippet(readme string) snippet {
	const maxTried = 30
	for _, key := range commandKey.FindAllStringIndex(readme, maxTried) {
		s, found := snippetAround(readme, key[0])
		if !found {
			continue
		}
		launched, isCommand := ParseCommand(append(strings.Fields(s.Command), s.Args...))
		if isCommand && launched.Kind != "oci" {
			s.Args = launched.Args
			return s
		}
	}
	return snippet{}
}

// snippetAround returns the object that holds the key at some place. It starts at the nearest brace that parses.
func snippetAround(readme string, key int) (snippet, bool) {
	const maxLength = 4000
	for start := key; start >= max(0, key-maxLength); start-- {
		if readme[start] != '{' {
			continue
		}
		object := upToClosingBrace(readme[start:min(len(readme), start+maxLength)])
		var s snippet
		if textfile.DecodeJSON([]byte(object), &s) == nil && s.Command != "" {
			return s, true
		}
	}
	return snippet{}, false
}

// upToClosingBrace returns a text up to the brace that closes its first, or nothing if none does.
func upToClosingBrace(text string) string {
	depth := 0
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return text[:i+1]
			}
		}
	}
	return ""
}

// describedServer returns what a server.json among the server's own files requires, or nil.
func describedServer(program sandbox.Program) *manifest.Manifest {
	text := program.ReadText(topmostFile(program, "server.json"))
	var described manifest.ServerJSON
	if json.Unmarshal([]byte(text), &described) != nil {
		return nil
	}
	m, _ := described.Manifest() // one that names nothing to fetch is no hint
	return m
}
