package arguments

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestASchemaThatAsksForTooMuchGetsNoArguments(t *testing.T) {
	var doubling []string
	for i := range 40 {
		doubling = append(doubling, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`,
			i, i+1))
	}
	long := strings.Repeat("x", 100_000)
	for field, want := range map[string]bool{
		`{"$ref":"#/$defs/d0"}`:                              true,
		`{"type":"string","minLength":1e9}`:                  true,
		`{"type":"array","minItems":1e9}`:                    true,
		`{"minItems":9999,"items":{"minLength":9999}}`:       true,
		`{"minItems":9999,"items":{"const":"` + long + `"}}`: true,

		`{"type":"string","minLength":5000,"maxLength":1e9}`: false,
		`{"minItems":1536,"items":{"type":"number"}}`:        false,
	} {
		const schema = `{"properties":{"a":%s},"required":["a"],"$defs":{%s,"d40":{"type":"string"}}}`
		tool := ForTool("t", fmt.Appendf(nil, schema, field, strings.Join(doubling, ",")))
		made, _ := json.Marshal(tool.Generate(Plan{}, world).Values)
		if tool.IsTooComplex() != want || tool.Valid(made) == want || len(made) > 100_000 {
			t.Errorf("%.60s: it is too complex: %t, and got %d bytes", field, tool.IsTooComplex(), len(made))
		}
	}
}
