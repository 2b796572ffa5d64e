package clientconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/suggest"
)

// Client is where an MCP client keeps its servers.
type Client struct {
	File  string
	table string // the key under which File lists them

	reference       string // see clientpaths.Client
	passesVariables bool
}

// clients holds, by name, the clients that vet can write for.
var clients = func() map[string]Client {
	writable := map[string]Client{}
	for _, client := range clientpaths.All() {
		if client.File != "" {
			writable[client.Name] = Client{
				File:            client.File,
				table:           client.ServersKey,
				reference:       client.Reference,
				passesVariables: client.PassesVariables,
			}
		}
	}
	return writable
}()

// Names lists the clients that vet can write for.
func Names() []string { return slices.Sorted(maps.Keys(clients)) }

// Named returns a client by its name.
func Named(name string) (Client, error) {
	client, known := clients[strings.ToLower(name)]
	if !known {
		hint := suggest.Hint(name, Names())
		return client, fmt.Errorf("there is no client %q%s: choose %s", name, hint, strings.Join(Names(), ", "))
	}
	client.File = clientpaths.Moved(client.File)
	return client, nil
}

// Entry is a server as a client is to start it.
type Entry struct {
	Name    string
	As      string // its name in the client's file, if that is to be another
	Command []string
	// Env holds variables with their values. These replace what an entry has.
	Env map[string]string
	// Passed names the user's own variables that the server needs. Their values are never written.
	Passed []string
}

// CanPassVariables reports whether the client can give a server the variables of the user's shell.
func (c Client) CanPassVariables() bool { return c.reference != "" || c.passesVariables || c.isTOML() }

func (c Client) isTOML() bool { return strings.HasSuffix(c.File, ".toml") }

// remoteKeys are those of a hosted server's entry, in any client's spelling. None may stand beside a command.
var remoteKeys = []string{
	"type", "url", "serverUrl", "httpUrl", "headers", "headersHelper", "oauth", "auth", "authProviderType",
	"bearer_token", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper", "oauth_resource",
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// key returns the entry's name in a form that every client takes, since they make tools' names of it.
func (e Entry) key() string {
	return cmp.Or(e.As, strings.Trim(notInKey.ReplaceAllString(e.Name, "-"), "-"))
}

// isRunBy reports whether an entry that is there already runs the same server, perhaps with flags that the user added.
// The program's own path may differ.
func (e Entry) isRunBy(existing json.RawMessage) bool {
	server, _ := readServer("", existing)
	return len(server.Command) >= len(e.Command) && slices.Equal(server.Command[1:len(e.Command)], e.Command[1:])
}

// Merge adds entries to a configuration, or points those of the same name at vet.
// Comments and all else stay as they are.
func (c Client) Merge(existing []byte, entries []Entry) ([]byte, error) {
	if c.isTOML() {
		return c.mergeTOML(existing, entries)
	}
	return c.mergeJSON(existing, entries)
}

// AllowList returns managed settings that let a client start these commands and no others.
// The rest of existing is kept.
func AllowList(existing []byte, entries []Entry) ([]byte, error) {
	settings := map[string]any{}
	if len(bytes.TrimSpace(existing)) > 0 {
		if err := textfile.DecodeJSON(existing, &settings); err != nil {
			return nil, err
		}
	}
	allowed := []map[string]any{}
	for _, e := range entries {
		allowed = append(allowed, map[string]any{"serverCommand": e.Command})
	}
	settings["allowedMcpServers"] = allowed
	settings["allowManagedMcpServersOnly"] = true // or a user's own list would add to it
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}
