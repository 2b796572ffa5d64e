package arguments

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// complaint is a validator's word that a value is missing.
type complaint struct {
	Code, Expected string
	Path           []any
}

// missingByName matches how pydantic, Python, JSON Schema validators and people name a missing argument.
var missingByName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^(\w+)\s+(?:Field|Missing) required|missing (?:\d+ )?required (?:\w+ )?(?:argument|parameter|field|property)s?:? ['"]?(\w+)|['"](\w+)['"] is (?:a )?required`)
})

// Heed adds to the schema what a tool's error says is missing, since some servers advertise less than they demand.
// It reports whether that was news.
func (t *Tool) Heed(reply string) (learnt bool) {
	var decoded any = reply
	_ = json.Unmarshal([]byte(reply), &decoded)
	if t.root == nil {
		t.root = node{}
	}
	for _, c := range complaintsIn(decoded) {
		learnt = len(c.Path) <= optionDepth && require(t.root, c.Path, c.Expected) || learnt
	}
	return learnt
}

func complaintsIn(value any) (found []complaint) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, complaintsIn(item)...)
		}
	case map[string]any:
		return complaintsIn([]any{value["content"], value["text"], value["message"], value["data"], value["error"]})
	case string:
		if start := strings.Index(value, "[\n"); start >= 0 { // zod lists its issues as JSON
			_ = json.NewDecoder(strings.NewReader(value[start:])).Decode(&found)
			found = slices.DeleteFunc(found, func(c complaint) bool { return c.Code != "invalid_type" })
		}
		for _, match := range missingByName().FindAllStringSubmatch(value, 20) {
			found = append(found, complaint{Path: []any{match[1] + match[2] + match[3]}})
		}
	}
	return found[:min(len(found), 20)]
}

// require makes a schema demand a value at a path. What the schema already says of it stands.
func require(schema node, path []any, kind string) (changed bool) {
	if len(path) == 0 {
		if changed = len(schema) == 0 && slices.Contains([]string{"string", "number", "boolean", "array", "object"}, kind); changed {
			schema["type"] = kind
		}
		return changed
	}
	child := func(parent node, key string) node {
		if asNode(parent[key]) == nil {
			parent[key] = map[string]any{}
		}
		return asNode(parent[key])
	}
	name, isField := path[0].(string)
	if !isField {
		return require(child(schema, "items"), path[1:], kind)
	}
	if changed = !slices.Contains(schema.list("required"), any(name)); changed {
		schema["required"] = append(schema.list("required"), name)
	}
	return require(child(child(schema, "properties"), name), path[1:], kind) || changed
}
