package clientconfig

import (
	"bytes"
	"encoding/json"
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
type Client struct{ File, table string }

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
		return client, fmt.Errorf("there is no client %q%s: choose %s", name, suggest.Hint(name, Names()), strings.Join(Names(), ", "))
	}
	return client, nil
}

// Entry is a server as a client is to start it.
type Entry struct {
	Name    string
	Command []string
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// key is a name that every client takes: they make tools' names of it.
func (e Entry) key() string { return strings.Trim(notInKey.ReplaceAllString(e.Name, "-"), "-") }

// isRunBy reports whether an entry that is there already runs the same server, perhaps with flags that the user added.
func (e Entry) isRunBy(existing json.RawMessage) bool {
	server, _ := readServer("", existing)
	return len(server.Command) >= len(e.Command) && slices.Equal(server.Command[1:len(e.Command)], e.Command[1:])
}

// Merge adds entries to a configuration, or points those of the same name at vet. Comments and all else stay as they are.
func (c Client) Merge(existing []byte, entries []Entry) ([]byte, error) {
	if strings.HasSuffix(c.File, ".toml") {
		return c.mergeTOML(existing, entries)
	}
	if len(bytes.TrimSpace(existing)) == 0 {
		existing = []byte("{}\n")
	}
	document, err := hujson.Parse(append(bytes.TrimRight(existing, "\n"), '\n'))
	if err != nil {
		return nil, fmt.Errorf("%s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	standard := document.Clone()
	standard.Standardize()
	table := mcpwire.AsObject(mcpwire.AsObject(standard.Pack())[c.table])
	var patch []map[string]any
	add := func(path string, value any) {
		patch = append(patch, map[string]any{"op": "add", "path": "/" + c.table + path, "value": value})
	}
	if table == nil {
		add("", struct{}{})
	}
	for _, e := range entries {
		switch fields := mcpwire.AsObject(table[e.key()]); {
		case e.isRunBy(table[e.key()]):
		case fields.Text("command") != "": // its variables are still where its credentials come from
			add("/"+e.key()+"/command", e.Command[0])
			add("/"+e.key()+"/args", e.Command[1:])
		default:
			add("/"+e.key(), struct {
				Command string   `json:"command"`
				Args    []string `json:"args"`
			}{e.Command[0], e.Command[1:]})
		}
	}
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

func (c Client) mergeTOML(existing []byte, entries []Entry) ([]byte, error) {
	var document map[string]any
	if err := textfile.DecodeTOML(existing, &document); err != nil {
		return nil, err
	}
	asJSON, _ := json.Marshal(document[c.table])
	for _, e := range entries {
		if present := mcpwire.AsObject(asJSON)[e.key()]; e.isRunBy(present) {
			continue
		} else if present != nil {
			return nil, fmt.Errorf("it already has a server %q that does not go through vet\n  next: remove that one first", e.key())
		}
		command, _ := json.Marshal(e.Command[0])
		arguments, _ := json.Marshal(e.Command[1:])
		existing = fmt.Appendf(existing, "\n[%s.%s]\ncommand = %s\nargs = %s\n", c.table, e.key(), command, arguments)
	}
	existing = bytes.TrimLeft(existing, "\n")
	return existing, textfile.DecodeTOML(existing, new(map[string]any))
}

// AllowList returns managed settings that let a client start these commands and no others. The rest of existing is kept.
func AllowList(existing []byte, entries []Entry) ([]byte, error) {
	settings, allowed := map[string]any{}, []map[string]any{}
	if len(bytes.TrimSpace(existing)) > 0 {
		if err := textfile.DecodeJSON(existing, &settings); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		allowed = append(allowed, map[string]any{"serverCommand": e.Command})
	}
	settings["allowedMcpServers"] = allowed
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}
