// Package clientconfig reads which servers an MCP client is set up to start. It starts none.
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
	Name, Scope string
	Command     []string
	URL         string
	Values      map[string]string // its variables, headers and settings
	Disabled    bool
}

// tableKeys hold servers in Claude, Cursor, Windsurf and Gemini; VS Code; Zed; and Codex.
var tableKeys = []string{"mcpservers", "servers", "context_servers", "mcp_servers", "mcp.servers"}

// Servers returns a configuration's servers, and whether the document is a configuration at all.
func Servers(document []byte) (servers []Server, isConfig bool, err error) {
	top := mcpwire.AsObject(document)
	scopes := map[string]mcpwire.Object{"": top, "mcp": mcpwire.AsObject(top["mcp"])}
	for project, settings := range mcpwire.AsObject(top["projects"]) {
		scopes[project] = mcpwire.AsObject(settings)
	}
	if isBareTable(top) {
		scopes[""] = mcpwire.Object{tableKeys[0]: document}
	}
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		for _, key := range slices.Sorted(maps.Keys(scopes[scope])) {
			if !slices.Contains(tableKeys, strings.ToLower(strings.TrimSpace(key))) || !scopes[scope].Has(key) {
				continue
			}
			table := mcpwire.AsObject(scopes[scope][key])
			if isConfig = true; table == nil {
				return nil, true, fmt.Errorf("%q must be an object with an entry for each server", key)
			}
			for _, name := range slices.Sorted(maps.Keys(table)) {
				server, err := readServer(name, table[name])
				if err != nil {
					return nil, true, fmt.Errorf("server %q: %w", name, err)
				}
				server.Scope = strings.TrimPrefix(scope, "mcp")
				servers = append(servers, server)
			}
		}
	}
	return servers, isConfig, nil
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

func readServer(name string, raw json.RawMessage) (Server, error) {
	var entry struct {
		Command                 json.RawMessage
		Args                    []any
		URL, ServerURL, HTTPURL string
		Env, Headers, Settings  map[string]any
		HTTPHeaders             map[string]any `json:"http_headers"`
		BearerToken             string         `json:"bearer_token"`
		Disabled                bool
		Enabled                 *bool
	}
	if err := textfile.DecodeJSON(raw, &entry); err != nil {
		_, cause, _ := strings.Cut(err.Error(), ": ") // its line counts from the entry, not the file
		return Server{}, errors.New(cause)
	}
	var line string
	if json.Unmarshal(entry.Command, &line) != nil && entry.Command != nil { // Zed's older form
		nested := mcpwire.AsObject(entry.Command)
		line = nested.Text("path")
		_ = json.Unmarshal(entry.Command, &struct {
			Args *[]any
			Env  *map[string]any
		}{&entry.Args, &entry.Env})
	}
	server := Server{
		Name: name, URL: cmp.Or(entry.URL, entry.ServerURL, entry.HTTPURL), Values: map[string]string{"bearer_token": entry.BearerToken},
		Disabled: entry.Disabled || entry.Enabled != nil && !*entry.Enabled, Command: splitCommand(line, len(entry.Args) > 0),
	}
	for _, argument := range entry.Args {
		server.Command = append(server.Command, fmt.Sprint(argument))
	}
	if len(server.Command) == 3 && strings.HasSuffix(server.Command[0], "sh") && strings.HasSuffix(server.Command[1], "c") {
		server.Command = splitCommand(server.Command[2], false)
	}
	for _, values := range []map[string]any{entry.Env, entry.Headers, entry.HTTPHeaders, entry.Settings} {
		for key, value := range values {
			server.Values[key], _ = value.(string)
		}
	}
	return server, nil
}

// splitCommand takes apart a whole command line, but leaves alone a path with spaces in it.
func splitCommand(line string, hasArguments bool) []string {
	if line = strings.TrimSpace(line); line == "" {
		return nil
	}
	first, _, _ := strings.Cut(line, " ")
	words, err := shlex.Split(strings.ReplaceAll(line, `\`, `\\`))
	if err != nil || len(words) == 0 || hasArguments && strings.ContainsAny(first, `/\`) {
		return []string{line}
	}
	return words
}
