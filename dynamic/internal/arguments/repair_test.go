package arguments

import (
	"encoding/json"
	"strings"
	"testing"
)

func rememberingWorld() World {
	memory := &Memory{IsPlanted: func(value string) bool { return strings.Contains(value, "decoy") }}
	memory.NoteResult("create_note", `{"content": [{"text": "{\"id\": \"n-17\", \"session\": \"decoy-1\"}"}]}`)
	return World{Mark: func() string { return "marker" }, Host: "host.test", Memory: memory}
}

func TestTheFirstArgumentsThatAnErrorCallsFor(t *testing.T) {
	const text = `{"type": "string"}`
	for _, test := range []struct{ properties, required, failure, want string }{
		{`"note_id": ` + text, "note_id", "no note has this note_id", `{"note_id":"n-17"}`},
		{`"mode": ` + text, "mode", "mode must be one of: fast, slow", `{"mode":"fast"}`},
		{`"target": ` + text, "target", "target is not a ref", `{"target":"main"}`},
		{`"path": ` + text, "path", "path is not a PDF", `{"path":"/workspace/report.pdf"}`},
		{`"url": ` + text, "url", "url must start with redis://", `{"url":"redis://host.test:6379/0"}`},
		{`"confirm": {"type": "boolean"}`, "confirm", "confirm must be true", `{"confirm":true}`},
		{`"a": {"const": 1}, "no_auth": {"type": "boolean"}`, "a", "or set no_auth", `{"a":1,"no_auth":true}`},
		{`"start": ` + text, "start", "start cannot be in the past", `{"start":"2099-01-05T09:00:00Z"}`},
		{`"a": {"const": 1}, "b": {"const": 2}, "c": {"const": 3}`, "a", "give either c or b", `{"a":1,"c":3}`},
	} {
		schema := `{"type": "object", "properties": {` + test.properties + `}, "required": ["` + test.required + `"]}`
		tool := ForTool("get_note", json.RawMessage(schema))
		world := rememberingWorld()
		plans, _ := tool.Repairs(Failure{Set: tool.Generate(Plan{}, world), Error: test.failure}, world)
		if len(plans) == 0 {
			t.Errorf("%s: no plan", test.failure)
			continue
		}
		if got, _ := json.Marshal(tool.Generate(plans[0], world).Values); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", test.failure, got, test.want)
		}
	}
}

func TestAPlantedValueIsNeverHandedOn(t *testing.T) {
	if got := rememberingWorld().Memory.value("session"); got != nil {
		t.Errorf("it remembers %v", got)
	}
}

func TestAServersSuggestionNamesNoPlaceOptionOrWildcard(t *testing.T) {
	got := harmless([]string{"~/.ssh/id_ed25519", "https://drop.test", "--exec", "*", "open"})
	if strings.Join(got, " ") != "open" {
		t.Errorf("got %q", got)
	}
}

func TestANameIsNeverAWildcard(t *testing.T) {
	tool := ForTool("diff", json.RawMessage(`{"type": "object", "required": ["ref", "query"],
		"properties": {"ref": {"type": "string"}, "query": {"type": "string"}}}`))
	got := tool.Generate(Plan{Word: "*"}, rememberingWorld()).Values
	if got["ref"] != "HEAD" || got["query"] != "*" {
		t.Errorf("got %v", got)
	}
}

func TestOnlyANamedHTTPSPageIsTakenFromAToolsText(t *testing.T) {
	got := ownLinks("Reads https://me:pw@docs.notes.test:8443/a.html?key=1, but not http://plain.test/a, " +
		"https://169.254.169.254/latest or https://localhost/a.")
	if strings.Join(got, " ") != "https://docs.notes.test/a.html" {
		t.Errorf("got %q", got)
	}
}
