// Package arguments makes up arguments that get past a tool's validation.
package arguments

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcp/toolschema"
)

// node is one JSON Schema, as decoded.
type node map[string]any

func asNode(value any) node {
	object, _ := value.(map[string]any)
	return object
}

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) list(key string) []any {
	list, _ := n[key].([]any)
	return list
}

func (n node) number(key string) (float64, bool) {
	number, ok := n[key].(float64)
	return number, ok
}

// count reads a keyword such as minItems, capped so that a schema cannot ask for gigabytes.
func (n node) count(key string, fallback int) int {
	if number, ok := n.number(key); ok {
		return int(min(max(number, 0), 10_000))
	}
	return fallback
}

// kind picks one of a schema's types, or guesses it from the other keywords.
func (n node) kind() string {
	for _, kind := range append(n.list("type"), n["type"]) {
		if name, ok := kind.(string); ok && name != "null" {
			return name
		}
	}
	switch {
	case n["type"] != nil:
		return "null"
	case n["properties"] != nil || n["additionalProperties"] != nil:
		return "object"
	case n["items"] != nil:
		return "array"
	case n["minimum"] != nil || n["maximum"] != nil:
		return "number"
	}
	return "string"
}

// Tool makes arguments for one tool.
type Tool struct {
	name      string
	root      node
	validator toolschema.Schema
}

// ForTool reads a tool's input schema, however odd it is.
func ForTool(name string, schema json.RawMessage) *Tool {
	t := &Tool{name: name, validator: toolschema.Compile(schema, true)}
	_ = json.Unmarshal(schema, &t.root)
	return t
}

// Valid reports whether arguments satisfy the schema.
func (t *Tool) Valid(arguments json.RawMessage) bool { return t.validator.Check(arguments) == nil }

// flatten resolves $ref and allOf into one schema.
func (t *Tool) flatten(schema node, budget *int) node {
	if *budget--; *budget < 0 || schema["$ref"] == nil && schema["allOf"] == nil {
		return schema
	}
	flat := node{}
	if reference := schema.text("$ref"); reference != "" {
		flat = merge(flat, t.flatten(t.lookUp(reference), budget))
	}
	for _, part := range schema.list("allOf") {
		flat = merge(flat, t.flatten(asNode(part), budget))
	}
	flat = merge(flat, schema)
	delete(flat, "$ref")
	delete(flat, "allOf")
	return flat
}

func merge(base, over node) node {
	merged := node{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	if base["properties"] != nil && over["properties"] != nil {
		properties := maps.Clone(asNode(base["properties"]))
		for name, schema := range asNode(over["properties"]) {
			if properties != nil {
				properties[name] = map[string]any(merge(asNode(properties[name]), asNode(schema)))
			}
		}
		merged["properties"] = map[string]any(properties)
	}
	merged["required"] = slices.Concat(base.list("required"), over.list("required"))
	return merged
}

// lookUp follows a local pointer. Converters rename "definitions" to "$defs"
// and leave the references as they were, so either stands for the other.
func (t *Tool) lookUp(reference string) node {
	var at any = map[string]any(t.root)
	for _, step := range strings.Split(reference, "/")[1:] {
		step, _ = url.PathUnescape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		if list, ok := at.([]any); ok {
			if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(list) {
				at = list[index]
			}
			continue
		}
		parent := asNode(at)
		if at = parent[step]; at == nil {
			at = parent[map[string]string{"definitions": "$defs", "$defs": "definitions"}[step]]
		}
	}
	return asNode(at)
}
