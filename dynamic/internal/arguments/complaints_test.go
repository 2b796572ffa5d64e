package arguments

import (
	"encoding/json"
	"regexp"
	"testing"
)

func TestAnErrorTeachesWhatTheSchemaLeftOut(t *testing.T) {
	zod := func(expected, path string) string {
		return "Invalid arguments: [\n {\"code\": \"invalid_type\", \"expected\": \"" + expected + "\", \"path\": " + path + "}]"
	}
	for want, errors := range map[string][]string{
		`^{"path":"/workspace/`:      {zod("string", `["path"]`)},
		`^{"edits":\[{"count":\d`:    {zod("array", `["edits"]`), zod("object", `["edits", 0]`), zod("number", `["edits", 0, "count"]`)},
		`^{"city":"[^"]+","zone":"`:  {"2 validation errors\ncity\n  Field required [type=missing]\nzone\n  Field required"},
		`^{"query":"`:                {"find() missing 1 required positional argument: 'query'"},
		`^{"owner":"[^"]+","repo":"`: {"'owner' is a required property", "Missing required parameter: repo"},
	} {
		tool := ForTool("read_file", []byte(`{"type": "object"}`))
		for _, text := range errors {
			reply, _ := json.Marshal(map[string]any{"content": []any{map[string]any{"text": text}}})
			if !tool.Heed(string(reply)) || tool.Heed(string(reply)) {
				t.Errorf("this must be news once: %s", text)
			}
		}
		if got, _ := json.Marshal(tool.Generate(Plan{}, World{Mark: func() string { return "mark" }}).Values); !regexp.MustCompile(want).Match(got) {
			t.Errorf("after %q it made %s", errors, got)
		}
	}
}
