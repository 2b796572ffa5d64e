package clientconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/suggest"
)

// Client is where an MCP client keeps its servers.
type Client struct {
	File  string
	table string // the key under which File lists them
}

// clients holds, by name, the clients that vet can write for.
var clients = func() map[string]Client {
	writable := map[string]Client{}
	for _, client := range clientpaths.All() {
		if client.File != "" {
			writable[client.Name] = Client{File: client.File, table: client.ServersKey}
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
	return client, nil
}

// Entry is a server as a client is to start it.
type Entry struct {
	Name    string
	Command []string
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// key returns the entry's name in a form that every client takes, since they make tools' names of it.
func (e Entry) key() string { return strings.Trim(notInKey.ReplaceAllString(e.Name, "-"), "-") }

// isRunBy reports whether an entry that is there already runs the same server, perhaps with flags that the user added.
// The program's own path may differ.
func (e Entry) isRunBy(existing json.RawMessage) bool {
	server, _ := readServer("", existing)
	return len(server.Command) >= len(e.Command) && slices.Equal(server.Command[1:len(e.Command)], e.Command[1:])
}

// Merge adds entries to a configuration, or points those of the same name at vet.
// Comments and all else stay as they are.
func (c Client) Merge(existing []byte, entries []Entry) ([]byte, error) {
	if strings.HasSuffix(c.File, ".toml") {
		return c.mergeTOML(existing, entries)
	}
	return c.mergeJSON(existing, entries)
}

func (c Client) mergeJSON(existing []byte, entries []Entry) ([]byte, error) {
	if len(bytes.TrimSpace(existing)) == 0 {
		existing = []byte("{}\n")
	}
	document, err := hujson.Parse(append(bytes.TrimRight(existing, "\n"), '\n'))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	standard := document.Clone()
	standard.Standardize()
	patch := c.patchFor(mcpwire.AsObject(standard.Pack()), entries)
	if patch == nil {
		return existing, nil
	}
	operations, _ := json.MarshalIndent(patch, "", "  ")
	if err := document.Patch(operations); err != nil {
		return nil, err
	}
	// A client that takes only standard JSON must be given that.
	if json.Valid(existing) {
		document.Standardize()
		var indented bytes.Buffer
		err = json.Indent(&indented, document.Pack(), "", "  ")
		return indented.Bytes(), err
	}
	document.Format()
	return document.Pack(), nil
}

// addition is an operation of a JSON Patch that sets the value at a path.
type addition struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func add(path string, value any) addition { return addition{Op: "add", Path: path, Value: value} }

// newServer is the entry for a server that a configuration does not have yet.
type newServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// patchFor returns the changes that give a configuration some entries, or nil if it needs none.
func (c Client) patchFor(config mcpwire.Object, entries []Entry) []addition {
	var patch []addition
	table := mcpwire.AsObject(config[c.table])
	if table == nil {
		patch = append(patch, add("/"+c.table, struct{}{}))
	}
	for _, e := range entries {
		present := table[e.key()]
		if e.isRunBy(present) {
			continue
		}
		path := "/" + c.table + "/" + e.key()
		if mcpwire.AsObject(present).Text("command") == "" {
			patch = append(patch, add(path, newServer{Command: e.Command[0], Args: e.Command[1:]}))
			continue
		}
		// The rest of the entry stays, since its variables are still where its credentials come from.
		patch = append(patch, add(path+"/command", e.Command[0]), add(path+"/args", e.Command[1:]))
	}
	return patch
}

// mergeTOML only appends, since it could not change an entry and keep the file's comments.
func (c Client) mergeTOML(existing []byte, entries []Entry) ([]byte, error) {
	var document map[string]any
	if err := textfile.DecodeTOML(existing, &document); err != nil {
		return nil, err
	}
	asJSON, _ := json.Marshal(document[c.table])
	table := mcpwire.AsObject(asJSON)
	merged := existing
	for _, e := range entries {
		present := table[e.key()]
		if e.isRunBy(present) {
			continue
		}
		if present != nil {
			return nil, fmt.Errorf("it already has a server %q that does not go through vet\n"+
				"  next: remove that one first", e.key())
		}
		// JSON's strings and lists are TOML's too.
		command, _ := json.Marshal(e.Command[0])
		arguments, _ := json.Marshal(e.Command[1:])
		merged = fmt.Appendf(merged, "\n[%s.%s]\ncommand = %s\nargs = %s\n", c.table, e.key(), command, arguments)
	}
	merged = bytes.TrimLeft(merged, "\n")
	// What was appended may clash with what was there.
	err := textfile.DecodeTOML(merged, new(map[string]any))
	return merged, err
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
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}
