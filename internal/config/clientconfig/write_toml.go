package clientconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// tomlServer is an entry in Codex's file.
type tomlServer = map[string]any

// tomlServers returns a file's entries, by name.
func (c Client) tomlServers(text []byte) (map[string]tomlServer, error) {
	var document map[string]any
	if err := textfile.DecodeTOML(text, &document); err != nil {
		return nil, err
	}
	table, isTable := document[c.table].(map[string]any)
	if !isTable && document[c.table] != nil {
		return nil, fmt.Errorf("%s must be a table with an entry for each server", c.table)
	}
	servers := map[string]tomlServer{}
	for name, entry := range table {
		if servers[name], isTable = entry.(tomlServer); !isTable {
			return nil, fmt.Errorf("%s.%s must be a table", c.table, name)
		}
	}
	return servers, nil
}

func asJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // a value that JSON lacks, such as nan, makes it no server
	return text
}

func (c Client) mergeTOML(existing []byte, entries []Entry) ([]byte, error) {
	servers, err := c.tomlServers(existing)
	if err != nil {
		return nil, err
	}
	changed := map[string]tomlServer{}
	for _, e := range entries {
		present := servers[e.key()]
		if merged := e.mergedInto(present); !bytes.Equal(asJSON(merged), asJSON(present)) {
			changed[e.key()] = merged
		}
	}
	return c.rewriteTOML(existing, servers, changed)
}

// mergedInto keeps the rest of an entry that is present, since its variables are where its credentials come from.
func (e Entry) mergedInto(present tomlServer) tomlServer {
	merged := tomlServer{}
	maps.Copy(merged, present)
	if !e.isRunBy(asJSON(present)) {
		merged["command"] = e.Command[0]
		merged["args"] = e.Command[1:]
		maps.DeleteFunc(merged, func(key string, _ any) bool { return slices.Contains(remoteKeys, key) })
	}
	env := map[string]any{}
	given, _ := present["env"].(map[string]any)
	maps.Copy(env, given)
	for name, value := range e.Env {
		env[name] = value
	}
	if len(env) > 0 {
		merged["env"] = env
	}
	// Codex gives a server only the variables that are named.
	passed, _ := present["env_vars"].([]any)
	for _, name := range e.Passed {
		isNamed := func(item any) bool { return item == name || mcpwire.AsObject(asJSON(item)).Text("name") == name }
		if env[name] == nil && !slices.ContainsFunc(passed, isNamed) {
			passed = append(slices.Clip(passed), name)
			merged["env_vars"] = passed
		}
	}
	return merged
}

// rewriteTOML writes each changed server anew where it stood, or at the end. One that is nil is removed.
func (c Client) rewriteTOML(existing []byte, servers, changed map[string]tomlServer) ([]byte, error) {
	if len(changed) == 0 {
		return existing, nil
	}
	unwritten := maps.Clone(changed)
	var out bytes.Buffer
	for _, part := range splitTOML(existing) {
		switch {
		case len(part.key) == 1 && part.key[0] == c.table && !part.isHeader:
			// All servers are in one inline table, to which nothing can be added.
			unwritten = maps.Clone(servers)
			maps.Copy(unwritten, changed)
			out.Write(part.comments)
		case len(part.key) < 2 || part.key[0] != c.table || !hasKey(changed, part.key[1]):
			out.Write(part.text)
		default:
			out.Write(part.comments)
			if name := part.key[1]; part.isHeader {
				out.Write(c.tomlTable(name, unwritten[name]))
				delete(unwritten, name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unwritten)) {
		if unwritten[name] != nil {
			out.WriteString("\n")
			out.Write(c.tomlTable(name, unwritten[name]))
		}
	}
	rewritten := bytes.TrimLeft(out.Bytes(), "\n")
	return rewritten, c.checkRewritten(rewritten, servers, changed)
}

func hasKey(servers map[string]tomlServer, name string) bool {
	_, has := servers[name]
	return has
}

// checkRewritten reads the new text back, so that a file in some form that was not foreseen is left as it was.
func (c Client) checkRewritten(text []byte, servers, changed map[string]tomlServer) error {
	got, err := c.tomlServers(text)
	if err != nil {
		return err
	}
	want := maps.Clone(servers)
	maps.Copy(want, changed)
	maps.DeleteFunc(want, func(_ string, server tomlServer) bool { return server == nil })
	if !bytes.Equal(asJSON(got), asJSON(want)) {
		return fmt.Errorf("vet cannot edit its %s\n  next: leave out --write, and copy the entries", c.table)
	}
	return nil
}

// tomlTable returns a server under a header of its own, or nothing for nil.
func (c Client) tomlTable(name string, server tomlServer) []byte {
	if server == nil {
		return nil
	}
	table := fmt.Appendf(nil, "[%s.%s]\n", c.table, tomlKey(name))
	rest := maps.Clone(server)
	if rest["command"] != nil { // it reads best first
		table = appendTOML(table, "command", rest["command"])
		delete(rest, "command")
	}
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		table = appendTOML(table, tomlKey(key), rest[key])
	}
	return table
}

// appendTOML adds a value under a key, and a table's values under dotted keys.
func appendTOML(lines []byte, key string, value any) []byte {
	if table, isTable := value.(map[string]any); isTable && len(table) > 0 {
		for _, inner := range slices.Sorted(maps.Keys(table)) {
			lines = appendTOML(lines, key+"."+tomlKey(inner), table[inner])
		}
		return lines
	}
	return fmt.Appendf(lines, "%s = %s\n", key, tomlValue(value))
}

// tomlValue writes strings, and lists of them, as JSON does. That is TOML too, and is how Codex writes them.
func tomlValue(value any) []byte {
	text := asJSON(value)
	if _, isString := value.(string); isString || json.Unmarshal(text, new([]string)) == nil {
		return text
	}
	var line bytes.Buffer
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(tomlServer{"v": value}) // checkRewritten finds a failure
	return bytes.TrimSpace(bytes.TrimPrefix(line.Bytes(), []byte("v = ")))
}

func tomlKey(name string) string {
	if name == "" || notInKey.MatchString(name) {
		return string(asJSON(name))
	}
	return name
}
