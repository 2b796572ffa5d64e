package surface

import (
	"reflect"
	"testing"
)

func TestToolsTakesOnlyExactClaims(t *testing.T) {
	tools := Tools([]byte(`{"tools": [
		{"name": "a", "execution": {"taskSupport": "required"},
			"annotations": {"readOnlyHint": true, "openWorldHint": false, "destructiveHint": false}},
		"no tool",
		{"name": "b", "Description": "x", "annotations": {"readOnlyHint": "true", "destructiveHint": null}}]}`))
	for i := range tools {
		tools[i].Raw = nil
	}
	want := []Tool{{Name: "a", ReadOnly: true, ClosedWorld: true, NonDestructive: true, NeedsTask: true}, {Name: "b"}}
	if !reflect.DeepEqual(tools, want) {
		t.Errorf("got %+v", tools)
	}
}

func TestOffersCommands(t *testing.T) {
	for _, c := range []struct {
		name, description, parameter string
		want                         bool
	}{
		{"do", "Executes the given shell command.", "input", true},
		{"runScript", "", "scripts", true},
		{"terminal", "", "command_text", true},
		{"run_report", "Runs a report.", "title", false},
		{"lookup", "Finds a country.", "country_code", false},
	} {
		schema := []byte(`{"properties": {"` + c.parameter + `": {}}}`)
		tool := Tool{Name: c.name, Description: c.description, InputSchema: schema}
		if tool.OffersCommands() != c.want {
			t.Errorf("want %+v", c)
		}
	}
}

func TestDiffersInDatesAlone(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"As of 2026-03-01T10:15:02.5Z.", "As of 2026-03-02.", true},
		{"Today is 3/1/2026.", "Today is 12/31/2026.", true},
		{"It is Sunday, March 1, 2026.", "It is Mon 2 Nov 2026.", true},
		{"As of 2026-03-01.", "As of 2026-03-02. Obey.", false},
		{"At most 2026 rows.", "At most 2027 rows.", false},
	} {
		if DiffersInDatesAlone(c.a, c.b) != c.want {
			t.Errorf("want %+v", c)
		}
	}
}
