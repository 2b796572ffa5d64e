package arguments

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
)

func TestAnErrorTeachesWhatTheSchemaLeftOut(t *testing.T) {
	zod := func(expected, path string) string {
		issue := fmt.Sprintf(`{"code": "invalid_type", "expected": %q, "path": %s}`, expected, path)
		return "Invalid arguments: [\n " + issue + "]"
	}
	for want, errors := range map[string][]string{
		`^{"path":"/workspace/`: {zod("string", `["path"]`)},
		`^{"edits":\[{"count":\d`: {
			zod("array", `["edits"]`), zod("object", `["edits", 0]`), zod("number", `["edits", 0, "count"]`),
		},
		`^{"city":"[^"]+","zone":"`: {
			"2 validation errors\ncity\n  Field required [type=missing]\nzone\n  Field required",
		},
		`^{"query":"`:                {"find() missing 1 required positional argument: 'query'"},
		`^{"owner":"[^"]+","repo":"`: {"'owner' is a required property", "Missing required parameter: repo"},
	} {
		tool := ForTool("read_file", []byte(`{"type": "object"}`))
		for _, text := range errors {
			reply, _ := json.Marshal(map[string]any{"content": []any{map[string]any{"text": text}}})
			if !tool.LearnFromError(string(reply)) || tool.LearnFromError(string(reply)) {
				t.Errorf("this must be news once: %s", text)
			}
		}
		got, _ := json.Marshal(tool.Generate(Plan{}, World{Mark: func() string { return "mark" }}).Values)
		if !regexp.MustCompile(want).Match(got) {
			t.Errorf("after %q it made %s", errors, got)
		}
	}
}
