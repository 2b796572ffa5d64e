package clientconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

func (c Client) mergeJSON(existing []byte, entries []Entry) ([]byte, error) {
	if len(bytes.TrimSpace(existing)) == 0 {
		existing = []byte("{}\n")
	}
	return patchJSON(existing, func(config mcpwire.Object) []operation { return c.patchFor(config, entries) })
}

// patchJSON applies to a document the patch that is made for it, which is nil if it needs none.
func patchJSON(existing []byte, patchFor func(config mcpwire.Object) []operation) ([]byte, error) {
	document, err := hujson.Parse(append(bytes.TrimRight(existing, "\n"), '\n'))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	standard := document.Clone()
	standard.Standardize()
	patch := patchFor(mcpwire.AsObject(standard.Pack()))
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

// operation is one of a JSON Patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func add(path string, value any) operation { return operation{Op: "add", Path: path, Value: value} }

// newServer is the entry for a server that a configuration does not have yet.
type newServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// patchFor returns the changes that give a configuration some entries, or nil if it needs none.
func (c Client) patchFor(config mcpwire.Object, entries []Entry) []operation {
	var patch []operation
	table := mcpwire.AsObject(config[c.table])
	if table == nil {
		patch = append(patch, add("/"+c.table, struct{}{}))
	}
	for _, e := range entries {
		patch = append(patch, c.patchForEntry(table[e.key()], e)...)
	}
	return patch
}

// patchForEntry keeps the rest of an entry that is present, since its variables are where its credentials come from.
func (c Client) patchForEntry(present json.RawMessage, e Entry) []operation {
	path := "/" + c.table + "/" + pointerEscapes.Replace(e.key())
	fields := mcpwire.AsObject(present)
	var patch []operation
	if server, _ := readServer("", present); server.URL != "" {
		for _, key := range remoteKeys {
			if fields[key] != nil {
				patch = append(patch, operation{Op: "remove", Path: path + "/" + key})
			}
		}
	} else if fields.Text("command") == "" {
		if e.isRunBy(present) && len(e.Env) == 0 {
			return nil // in Zed's older form
		}
		return []operation{add(path, newServer{Command: e.Command[0], Args: e.Command[1:], Env: c.lacking(nil, e)})}
	}
	if !e.isRunBy(present) {
		patch = append(patch, add(path+"/command", e.Command[0]), add(path+"/args", e.Command[1:]))
	}
	env := mcpwire.AsObject(fields["env"])
	lacking := c.lacking(env, e)
	if env == nil && len(lacking) > 0 {
		return append(patch, add(path+"/env", lacking))
	}
	for _, name := range slices.Sorted(maps.Keys(lacking)) {
		patch = append(patch, add(path+"/env/"+pointerEscapes.Replace(name), lacking[name]))
	}
	return patch
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// lacking returns the variables that an entry needs, beyond those that it has.
// In a client that cannot pass a variable on, it is left empty for the user to fill in.
func (c Client) lacking(present mcpwire.Object, e Entry) map[string]string {
	lacking := map[string]string{}
	for _, name := range e.Passed {
		if !present.Has(name) && !c.passesVariables {
			lacking[name] = strings.ReplaceAll(c.reference, "%s", name)
		}
	}
	for name, value := range e.Env {
		if present.Text(name) != value {
			lacking[name] = value
		}
	}
	return lacking
}
