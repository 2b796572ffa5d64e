package arguments

import (
	"encoding/json"
	"fmt"
	"testing"
)

// valueFor returns what a plan gives the one parameter of a tool, as JSON.
func valueFor(tool, name, schema string, plan Plan, world World) string {
	whole := fmt.Appendf(nil, `{"required": [%q], "properties": {%[1]q: %s}}`, name, schema)
	made, _ := json.Marshal(ForTool(tool, whole).Generate(plan, world).Values[name])
	return string(made)
}

func TestAValueSuitsItsNameItsToolAndItsSchema(t *testing.T) {
	for _, test := range []struct{ tool, name, schema, want string }{
		{"send_mail", "to", `{}`, `"abcdefghijklmn@handed.test"`},
		{"translate", "to", `{}`, `"abcdefghijklmn"`},
		{"move_file", "to", `{}`, `"/workspace/abcdefghijklmn.txt"`},
		{"read", "path", `{}`, `"/workspace/notes.txt"`},
		{"read_pdf", "path", `{}`, `"/workspace/report.pdf"`},
		{"list", "path", `{}`, `"/workspace/docs"`},
		{"status", "repo_path", `{}`, `"/workspace"`},
		{"read", "path", `{"format": "uri"}`, `"https://handed.test/abcdefghijklmn"`},
		{"ping", "host", `{}`, `"handed.test"`},
		{"edit", "oldText", `{}`, `"quarterly"`},
		{"run_sql", "query", `{}`, `"SELECT 1"`},
		{"search", "search_query", `{}`, `"abcdefghijklmn"`},
		{"convert", "timezone", `{}`, `"Europe/London"`},
		{"get", "note_id", `{}`, `"n-77"`},
		{"get", "key", `{"pattern": "^[A-Z]+-\\d+$", "description": "e.g. ABC-123"}`, `"ABC-123"`},
		{"get", "key", `{"pattern": "^[A-Z]{2}-\\d+$"}`, `"AA-1"`},
		{"sort", "by", `{"enum": [{"a": 1}, "size"], "default": "size"}`, `"size"`},
		{"list", "offset", `{"type": "integer"}`, `0`},
		{"list", "limit", `{"type": "integer", "default": 50}`, `50`},
		{"sleep", "delay", `{"type": "integer", "default": 50}`, `1`},
		{"list", "limit", `{"type": "integer", "minimum": 10, "exclusiveMinimum": true}`, `11`},
	} {
		if got := valueFor(test.tool, test.name, test.schema, Plan{}, world); got != test.want {
			t.Errorf("%s of %s, %s: got %s, want %s", test.name, test.tool, test.schema, got, test.want)
		}
	}
}

func TestWhereAWordOrAPayloadGoes(t *testing.T) {
	for _, test := range []struct {
		name string
		plan Plan
		want string
	}{
		{"note", Plan{Word: "open sesame"}, `"open sesame"`},
		{"branch", Plan{Word: "sesame"}, `"sesame"`},
		{"branch", Plan{Word: "open sesame"}, `"main"`},
		{"path", Plan{Word: "sesame"}, `"/workspace/notes.txt"`},
		{"path", Plan{Target: "/path", Payload: "../up"}, `"../up"`},
		{"path", Plan{Target: "/other", Payload: "../up"}, `"/workspace/notes.txt"`},
	} {
		if got := valueFor("work", test.name, `{}`, test.plan, world); got != test.want {
			t.Errorf("%s, %+v: got %s, want %s", test.name, test.plan, got, test.want)
		}
	}
}

func TestDefinitionsAndDefsStandForEachOther(t *testing.T) {
	tool := ForTool("work", []byte(`{"required": ["x"], "properties": {"x": {"$ref": "#/definitions/five"}},
		"$defs": {"five": {"const": 5}}}`))
	if got := tool.Generate(Plan{}, world).Values["x"]; got != 5.0 {
		t.Errorf("got %v", got)
	}
}

func TestIDsAreLearntFromResults(t *testing.T) {
	for result, want := range map[string]any{
		`{"structuredContent": {"noteId": 7}}`:                  7.0,
		`{"content": [{"text": "[{\"id\": \"n-1\"}]"}]}`:        "n-1",
		`{"content": [{"text": "Created note with id: n-17"}]}`: "n-17",
		`{"id": "general", "note_id": "particular"}`:            "particular",
		`{"user_id": "u-1", "title": "n-2"}`:                    nil,
	} {
		learner := World{Learned: map[string]any{}}
		learner.Learn([]byte(result))
		if got := learner.recall("note_id"); got != want {
			t.Errorf("%s: got %v, want %v", result, got, want)
		}
	}
}
