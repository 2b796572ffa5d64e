package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
)

// part is a tool, a prompt, a resource or the server itself, flattened for comparing. It maps each path, such as
// "inputSchema.properties.query.type", to its value.
type part map[string]string

// partKinds names the parts in each list of a surface.
var partKinds = map[string]string{
	"tools":             "tool",
	"prompts":           "prompt",
	"resources":         "resource",
	"resourceTemplates": "template",
}

const theServer = "the server"

// partsOf returns the parts of a surface by name, as in `tool "search"`.
func partsOf(advertised json.RawMessage) map[string]part {
	parts := map[string]part{theServer: {}}
	fields := mcpwire.AsObject(advertised)
	for key, value := range fields {
		if partKinds[key] == "" {
			parts[theServer].add(key, value)
		}
	}
	for key, kind := range partKinds {
		for _, item := range fields.List(key) {
			object := mcpwire.AsObject(item)
			name := fmt.Sprintf("%s %q", kind, cmp.Or(object.Text("name"), object.Text("uri")))
			for parts[name] != nil { // a second part of one name must not hide behind the first
				name += " again"
			}
			parts[name] = part{}
			parts[name].add("", item)
		}
	}
	return parts
}

// add records a value at a path or, for an object, each value inside it.
func (p part) add(path string, value json.RawMessage) {
	object := mcpwire.AsObject(value)
	if len(object) == 0 {
		p[path] = valueText(value)
		return
	}
	for key, inner := range object {
		if strings.Contains(key, ".") { // or it could pass for a path
			key = fmt.Sprintf("%q", key)
		}
		p.add(strings.TrimPrefix(path+"."+key, "."), inner)
	}
}

// valueText returns a string as it reads, and any other value as canonical JSON.
func valueText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && string(value) != "null" {
		return text
	}
	return string(surface.Canonical(value))
}

var pathShortener = strings.NewReplacer(
	"inputSchema.properties.", "argument ",
	"outputSchema.properties.", "output ",
	".properties.", ".",
)

// shortPath returns a path as people read it, such as "argument query.type".
func shortPath(path string) string { return pathShortener.Replace(path) }
