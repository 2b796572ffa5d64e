package clientconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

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
		switch {
		case e.isRunBy(present) && e.hasValues(present):
			continue
		case e.isRunBy(present):
			return nil, fmt.Errorf("it already has the server %q, with other variables\n"+
				"  next: remove that one first, or leave out --write and copy the new one", e.key())
		case present != nil:
			return nil, fmt.Errorf("it already has a server %q that does not go through vet\n"+
				"  next: remove that one first", e.key())
		}
		merged = append(merged, c.tomlTable(e)...)
	}
	merged = bytes.TrimLeft(merged, "\n")
	// What was appended may clash with what was there.
	err := textfile.DecodeTOML(merged, new(map[string]any))
	return merged, err
}

// tomlTable returns an entry in Codex's form. JSON's strings and lists are TOML's too.
func (c Client) tomlTable(e Entry) []byte {
	quoted := func(value any) []byte {
		text, _ := json.Marshal(value)
		return text
	}
	table := fmt.Appendf(nil, "\n[%s.%s]\n", c.table, e.key())
	table = fmt.Appendf(table, "command = %s\nargs = %s\n", quoted(e.Command[0]), quoted(e.Command[1:]))
	if len(e.Passed) > 0 {
		table = fmt.Appendf(table, "env_vars = %s\n", quoted(e.Passed))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		table = fmt.Appendf(table, "env.%s = %s\n", quoted(name), quoted(e.Env[name]))
	}
	return table
}

// hasValues reports whether an entry that is there already gives each of e's variables the same value.
func (e Entry) hasValues(existing json.RawMessage) bool {
	env := mcpwire.AsObject(mcpwire.AsObject(existing)["env"])
	for name, value := range e.Env {
		if env.Text(name) != value {
			return false
		}
	}
	return true
}
