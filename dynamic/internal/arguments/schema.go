// Package arguments makes up arguments that get past a tool's validation.
package arguments

import (
	"encoding/json"
	"errors"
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

// maxCount is the longest string or list that is made.
const maxCount = 10_000

// asksTooMuch reports whether a schema allows only a string or a list that is longer than maxCount.
func (n node) asksTooMuch() bool {
	items, _ := n.number("minItems")
	length, _ := n.number("minLength")
	return max(items, length) > maxCount
}

// count reads a keyword such as minItems, capped so that a schema cannot ask for gigabytes.
func (n node) count(key string, fallback int) int {
	if number, ok := n.number(key); ok {
		return int(min(max(number, 0), maxCount))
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
	// isTooComplex is set once arguments could not be made, or checked, within the bounds on that work.
	isTooComplex bool
}

// ForTool reads a tool's input schema, however odd it is.
func ForTool(name string, schema json.RawMessage) *Tool {
	t := &Tool{name: name, validator: toolschema.Compile(schema, true)}
	if t.Valid([]byte("{}")) || !t.isTooComplex {
		_ = json.Unmarshal(schema, &t.root) // a schema that is no object asks for nothing
	}
	return t
}

// Valid reports whether arguments satisfy the schema.
func (t *Tool) Valid(arguments json.RawMessage) bool {
	if t.isTooComplex {
		return false
	}
	err := t.validator.Check(arguments)
	t.isTooComplex = errors.Is(err, toolschema.ErrTooComplex)
	return err == nil
}

// IsTooComplex reports whether the schema has asked for more work than is given to one.
func (t *Tool) IsTooComplex() bool { return t.isTooComplex }

// weightOf returns what a value takes from a budget beyond its first unit, for the work of copying and sending it.
func weightOf(value any, depth int) int {
	const bytesInUnit = 100
	return sizeOf(value, depth) / bytesInUnit
}

// sizeOf estimates a value's bytes, down to some depth.
func sizeOf(value any, depth int) int {
	const memberBytes = 5
	size := memberBytes
	if depth < 0 {
		return size
	}
	switch value := value.(type) {
	case string:
		size += len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item, depth-1)
		}
	case map[string]any:
		for key, member := range value {
			size += len(key) + sizeOf(member, depth-1)
		}
	}
	return size
}

// flatten resolves $ref and allOf into one schema. Each schema that it meets takes from budget.
func (t *Tool) flatten(schema node, budget *int) node {
	*budget -= 1 + weightOf(schema["properties"], 0) + weightOf(schema["required"], 0)
	isFlat := schema["$ref"] == nil && schema["allOf"] == nil
	if isFlat || *budget < 0 {
		return schema
	}
	flat := node{}
	if reference := schema.text("$ref"); reference != "" {
		flat = merge(flat, t.flatten(t.lookUp(reference), budget))
	}
	for _, part := range schema.list("allOf") {
		if *budget < 0 {
			break
		}
		flat = merge(flat, t.flatten(asNode(part), budget))
	}
	flat = merge(flat, schema)
	delete(flat, "$ref")
	delete(flat, "allOf")
	return flat
}

// merge lays one schema over another. The result has the properties of both, and requires what either does.
func merge(base, over node) node {
	merged := node{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	if base["properties"] != nil && over["properties"] != nil {
		merged["properties"] = mergeProperties(asNode(base["properties"]), asNode(over["properties"]))
	}
	merged["required"] = slices.Concat(base.list("required"), over.list("required"))
	return merged
}

func mergeProperties(base, over node) map[string]any {
	if base == nil {
		return nil // "properties" was not an object
	}
	merged := maps.Clone(base)
	for name, schema := range over {
		merged[name] = map[string]any(merge(asNode(base[name]), asNode(schema)))
	}
	return merged
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// lookUp follows a local pointer such as "#/$defs/note".
func (t *Tool) lookUp(reference string) node {
	var value any = map[string]any(t.root)
	for _, escaped := range strings.Split(reference, "/")[1:] {
		step, _ := url.PathUnescape(pointerEscapes.Replace(escaped))
		value = descend(value, step)
	}
	return asNode(value)
}

// descend takes one step of a pointer. A step that is no index of a list stays at that list.
func descend(value any, step string) any {
	if list, isList := value.([]any); isList {
		index, err := strconv.Atoi(step)
		if err != nil || index < 0 || index >= len(list) {
			return list
		}
		return list[index]
	}
	parent := asNode(value)
	if child := parent[step]; child != nil {
		return child
	}
	return parent[otherSpelling(step)]
}

// otherSpelling lets "definitions" and "$defs" stand for each other, since
// converters rename the one to the other and leave the references as they were.
func otherSpelling(keyword string) string {
	switch keyword {
	case "definitions":
		return "$defs"
	case "$defs":
		return "definitions"
	}
	return ""
}
