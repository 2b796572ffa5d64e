// Package clientconfig reads and writes the list of servers that an MCP client is set up to start. It starts none.
package clientconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Server is one entry of a client's configuration.
type Server struct {
	Name     string
	Scope    string // the project that it is for, or empty if it is for all
	Command  []string
	URL      string
	Values   map[string]string // its variables, headers and settings
	Disabled bool
	// IsNested is set if it stands elsewhere than in the table at the top of its file, which is all that vet writes.
	IsNested bool
}

// tableKeys hold servers in Claude, Cursor, Windsurf and Gemini; VS Code; Zed; and Codex.
var tableKeys = []string{"mcpservers", "servers", "context_servers", "mcp_servers", "mcp.servers"}

// Servers returns a configuration's servers, and whether the document is a configuration at all.
func Servers(document []byte) (servers []Server, isConfig bool, err error) {
	scopes := scopesOf(document)
	top := mcpwire.AsObject(document)
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		settings := scopes[scope]
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if !isTableKey(key) || !settings.Has(key) {
				continue
			}
			isConfig = true
			found, err := readTable(key, settings[key], strings.TrimPrefix(scope, "mcp"))
			if err != nil {
				return nil, true, err
			}
			for _, server := range found {
				server.IsNested = scope != "" || key == "mcp.servers" || !top.Has(key)
				servers = append(servers, server)
			}
		}
	}
	return servers, isConfig, nil
}

func isTableKey(key string) bool {
	return slices.Contains(tableKeys, strings.ToLower(strings.TrimSpace(key)))
}

// scopesOf returns the objects that may hold a table of servers: the top one, VS Code's "mcp", and each project's.
func scopesOf(document []byte) map[string]mcpwire.Object {
	top := mcpwire.AsObject(document)
	scopes := map[string]mcpwire.Object{"": top, "mcp": mcpwire.AsObject(top["mcp"])}
	for project, settings := range mcpwire.AsObject(top["projects"]) {
		scopes[project] = mcpwire.AsObject(settings)
	}
	if isBareTable(top) {
		scopes[""] = mcpwire.Object{tableKeys[0]: document}
	}
	return scopes
}

// isBareTable recognises a plugin's file, which leaves the wrapper out.
func isBareTable(top mcpwire.Object) bool {
	for _, entry := range top {
		if fields := mcpwire.AsObject(entry); fields.Text("command") == "" && fields.Text("url") == "" {
			return false
		}
	}
	return len(top) > 0
}

// readTable returns the servers under a key, sorted by name.
func readTable(key string, raw json.RawMessage, scope string) ([]Server, error) {
	table := mcpwire.AsObject(raw)
	if table == nil {
		return nil, fmt.Errorf("%q must be an object with an entry for each server", key)
	}
	var servers []Server
	for _, name := range slices.Sorted(maps.Keys(table)) {
		server, err := readServer(name, table[name])
		if err != nil {
			return nil, fmt.Errorf("server %q: %w", name, err)
		}
		server.Scope = scope
		servers = append(servers, server)
	}
	return servers, nil
}

// serverFields are the fields of a server's entry, in the spellings of all clients.
type serverFields struct {
	Command json.RawMessage // a string, or in Zed's older form an object
	Args    []any

	URL       string
	ServerURL string
	HTTPURL   string

	Env         map[string]any
	Headers     map[string]any
	Settings    map[string]any
	HTTPHeaders map[string]any `json:"http_headers"`
	BearerToken string         `json:"bearer_token"`

	Disabled bool
	Enabled  *bool
}

func readServer(name string, raw json.RawMessage) (Server, error) {
	var fields serverFields
	if err := textfile.DecodeJSON(raw, &fields); err != nil {
		_, cause, _ := strings.Cut(err.Error(), ": ") // its line counts from the entry, not the file
		return Server{}, errors.New(cause)
	}
	var program string
	if fields.Command != nil && json.Unmarshal(fields.Command, &program) != nil {
		program = fields.liftNestedCommand()
	}
	return Server{
		Name:     name,
		Command:  commandOf(program, fields.Args),
		URL:      cmp.Or(fields.URL, fields.ServerURL, fields.HTTPURL),
		Values:   fields.values(),
		Disabled: fields.Disabled || fields.Enabled != nil && !*fields.Enabled,
	}, nil
}

// liftNestedCommand reads Zed's older form, "command": {"path": …, "args": …, "env": …}.
// It moves the arguments and the variables into f, and returns the path.
func (f *serverFields) liftNestedCommand() string {
	nested := struct {
		Args *[]any
		Env  *map[string]any
	}{Args: &f.Args, Env: &f.Env}
	_ = json.Unmarshal(f.Command, &nested)
	return mcpwire.AsObject(f.Command).Text("path")
}

// values returns the variables, headers and settings. One that is not a string is empty.
func (f *serverFields) values() map[string]string {
	values := map[string]string{"bearer_token": f.BearerToken}
	for _, group := range []map[string]any{f.Env, f.Headers, f.HTTPHeaders, f.Settings} {
		for key, value := range group {
			values[key], _ = value.(string)
		}
	}
	return values
}

// commandOf returns the words of a command. For one such as sh -c LINE, it returns those of the line.
func commandOf(program string, arguments []any) []string {
	command := splitCommand(program, len(arguments) > 0)
	for _, argument := range arguments {
		command = append(command, fmt.Sprint(argument))
	}
	viaShell := len(command) == 3 && strings.HasSuffix(command[0], "sh") && strings.HasSuffix(command[1], "c")
	if viaShell {
		return splitCommand(command[2], false)
	}
	return command
}

// splitCommand takes apart a whole command line, but leaves alone a path with spaces in it.
func splitCommand(line string, hasArguments bool) []string {
	line = strings.TrimSpace(line)
	if line == "" {
		return nil
	}
	first, _, _ := strings.Cut(line, " ")
	if isPath := strings.ContainsAny(first, `/\`); isPath && hasArguments {
		return []string{line}
	}
	// A backslash is a part of a Windows path, not an escape.
	words, err := shlex.Split(strings.ReplaceAll(line, `\`, `\\`))
	if err != nil || len(words) == 0 {
		return []string{line}
	}
	return words
}
