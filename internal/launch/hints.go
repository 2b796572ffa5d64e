package launch

import (
	"cmp"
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

// snippet is a client's configuration, as a README shows it.
type snippet struct {
	Command string
	Args    []string
	Env     map[string]any
}

var (
	readsVariable = regexp.MustCompile(`(?:\benv\.|(?:\benv|environ)\[["']|(?:[gG]etenv|environ\.get|LookupEnv|[gG]et_?[eE]nv\w*|env)\(\s*["'])([A-Z][A-Z0-9_]{2,})\b`)
	commandKey    = regexp.MustCompile(`"command"\s*:`)
	// The platform's variables, which a server may read but never needs to be given.
	platformVariable = regexp.MustCompile(`^(NODE|NPM|PYTHON|PIP|UV|XDG|LC|LD|SSL|ERR|CI|GITHUB_ACTIONS|HOME|PATH|USER|SHELL|TERM|LANG|TZ|TMP|TEMP|DEBUG|LOG|NO_COLOR|FORCE_COLOR|HTTPS?_PROXY|NO_PROXY|OTEL|MODULE_NOT)(_|$|PATH|HOME|DIR)`)
)

func readHints(program sandbox.Program) hints {
	var h hints
	var code strings.Builder
	for _, text := range program.OwnSource() {
		code.WriteString(text)
		for _, match := range readsVariable.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(h.variables, match[1]) && !platformVariable.MatchString(match[1]) && len(h.variables) < 500 {
				h.variables = append(h.variables, match[1])
			}
		}
	}
	h.code = code.String()
	h.snippet = firstSnippet(program.ReadText(ownFile(program, "readme.md", "metadata", "readme", "readme.rst")))
	return h
}

// ownFile returns the server's own file of one of some names that is nearest the top.
func ownFile(program sandbox.Program, names ...string) (best string) {
	for name := range program.OwnFiles() {
		if slices.Contains(names, strings.ToLower(path.Base(name))) && (best == "" || strings.Count(name, "/") < strings.Count(best, "/")) {
			best = name
		}
	}
	return best
}

// firstSnippet finds the first JSON object that launches a package, and keeps only the server's own arguments.
func firstSnippet(readme string) snippet {
	const reach = 4000
	for _, key := range commandKey.FindAllStringIndex(readme, 30) {
		// The object starts at the nearest brace from which it parses.
		for start := key[0]; start >= max(0, key[0]-reach); start-- {
			if readme[start] != '{' {
				continue
			}
			var s snippet
			if textfile.DecodeJSON([]byte(balanced(readme[start:min(len(readme), start+reach)])), &s) != nil || s.Command == "" {
				continue
			}
			if launched, ok := ParseCommand(append(strings.Fields(s.Command), s.Args...)); ok && launched.Kind != "oci" {
				s.Args = launched.Args
				return s
			}
			break
		}
	}
	return snippet{}
}

func balanced(text string) string {
	depth := 0
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		}
	}
	return ""
}

var placeholder = regexp.MustCompile(`(?i)<[^>]*>|\$\{.*\}|\{\{.*\}\}|your|xxx|\.\.\.|example|placeholder|changeme|[_ -]here\b|^\[.*\]$`)

// fromExample turns a README's example value into one that works in the sandbox and names no real place.
func fromExample(name, value string) string {
	switch scheme, _, isURL := strings.Cut(value, "://"); {
	case isURL && !strings.HasPrefix(scheme, "http"):
		return usualValue(scheme + "_url")
	case isURL && placeholder.MatchString(value):
		return usualValue(name + "_url")
	case strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~") || strings.Contains(value, `:\`) || strings.Contains(value, "path/to"):
		if extension := path.Ext(value); extension != "" && !strings.HasPrefix(path.Base(value), ".") {
			return sandbox.Workspace + "/data" + extension
		}
		return sandbox.Workspace
	case value == "" || placeholder.MatchString(value):
		return usualValue(cmp.Or(name, value))
	}
	return value
}

// describedServer returns what a server.json among the server's own files requires.
func describedServer(program sandbox.Program) *manifest.Manifest {
	var described manifest.ServerJSON
	if json.Unmarshal([]byte(program.ReadText(ownFile(program, "server.json"))), &described) != nil {
		return nil
	}
	m, _ := described.Manifest()
	return m
}
