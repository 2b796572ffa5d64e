package clientconfig

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Remove takes some servers out of a configuration, and returns their names. Comments and all else stay as they are.
func (c Client) Remove(existing []byte, isMeant func(Server) bool) (rest []byte, removed []string, err error) {
	if c.isTOML() {
		return c.removeFromTOML(existing, isMeant)
	}
	if len(bytes.TrimSpace(existing)) == 0 {
		return existing, nil, nil
	}
	rest, err = patchJSON(existing, func(config mcpwire.Object) []operation {
		removed = namesOf(config[c.table], isMeant)
		var patch []operation
		for _, name := range removed {
			patch = append(patch, operation{Op: "remove", Path: "/" + c.table + "/" + pointerEscapes.Replace(name)})
		}
		return patch
	})
	return rest, removed, err
}

func (c Client) removeFromTOML(existing []byte, isMeant func(Server) bool) (rest []byte, removed []string, err error) {
	servers, err := c.tomlServers(existing)
	if err != nil {
		return nil, nil, err
	}
	removed = namesOf(asJSON(servers), isMeant)
	changed := map[string]tomlServer{}
	for _, name := range removed {
		changed[name] = nil
	}
	rest, err = c.rewriteTOML(existing, servers, changed)
	return rest, removed, err
}

// namesOf returns those of a table's servers that are meant. One that cannot be read is not.
func namesOf(table json.RawMessage, isMeant func(Server) bool) []string {
	entries := mcpwire.AsObject(table)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool {
		server, err := readServer(name, entries[name])
		return err != nil || !isMeant(server)
	})
}
