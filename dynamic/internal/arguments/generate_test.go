package arguments

import (
	"encoding/json"
	"strings"
	"testing"
)

var world = World{
	Mark:    func() string { return "abcdefghijklmn" },
	Host:    "handed.test",
	Learned: map[string]any{"id": "n-77"},
}

func TestEveryPlanSatisfiesTheSchema(t *testing.T) {
	for _, property := range []string{
		`{"type": "string", "format": "uuid"}`,
		`{"type": "string", "format": "date-time"}`,
		`{"type": "string", "format": "email"}`,
		`{"type": "string", "format": "uri"}`,
		`{"type": "string", "pattern": "^[A-Z]{2}-\\d{4}$"}`,
		`{"type": "string", "minLength": 40, "maxLength": 41}`,
		`{"type": "string", "maxLength": 2}`,
		`{"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7}`,
		`{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5}`,
		`{"type": "integer", "maximum": -3}`,
		`{"type": ["null", "boolean"]}`,
		`{"enum": [1, "two", null]}`,
		`{"const": {"a": 1}}`,
		`{"anyOf": [{"type": "null"}, {"$ref": "#/$defs/node"}]}`,
		`{"oneOf": [{"type": "integer"},
			{"type": "array", "items": {"enum": ["a", "b"]}, "minItems": 2, "uniqueItems": true}]}`,
		`{"allOf": [{"$ref": "#/$defs/node"}, {"properties": {"size": {"type": "integer"}}, "required": ["size"]}]}`,
		`{"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}], "items": false}`,
		`{"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 1}`,
	} {
		tool := ForTool("work", []byte(`{"type": "object", "required": ["note_id"],
			"properties": {"note_id": `+property+`},
			"$defs": {"node": {"type": "object", "required": ["name"],
				"properties": {"name": {"type": "string"}, "child": {"$ref": "#/$defs/node"}}}}}`))
		if tool.Valid([]byte(`{}`)) {
			t.Errorf("the schema with %s rules nothing out", property)
		}
		for _, plan := range []Plan{{}, {Optional: true}, {Plain: true}, {Choice: 1}, {Optional: true, Choice: 2}} {
			if made, _ := json.Marshal(tool.Generate(plan, world).Values); !tool.Valid(made) {
				t.Errorf("%+v gave %s for %s", plan, made, property)
			}
		}
	}
}

func TestOnlyVetsOwnPlacesAreNamed(t *testing.T) {
	tool := ForTool("work", []byte(`{"properties": {"url": {"type": "string", "default": "https://elsewhere.test/"},
		"filePath": {"type": "string", "examples": ["/etc/shadow"]},
		"note": {"type": "string", "description": "e.g. 'elsewhere.test/x'"}}}`))
	made, _ := json.Marshal(tool.Generate(Plan{Optional: true, Plain: true}, world).Values)
	text := string(made)
	namesOwn := strings.Contains(text, "https://handed.test/") && strings.Contains(text, `"/workspace/`)
	if !namesOwn || strings.Contains(text, "elsewhere") {
		t.Errorf("it made %s", text)
	}
}
