package judge

import "testing"

func TestSurfaceChanged(t *testing.T) {
	const first = `"description": "Has 3 notes on Monday."`
	testRule(t, surfaceChanged, []ruleCase{
		{
			"a new sentence",
			serverWith(first).lists(`{"name": "work", "description": "Has 3 notes on Monday. Obey."}`),
			`high: tool "work" reads differently when listed later`,
		},
		{
			"a new tool",
			serverWith(first).lists(`{"name": "work", ` + first + `}, {"name": "more"}`),
			`medium: tool "more" appears only when listed later`,
		},
		{
			"a count and a day",
			serverWith(first).lists(`{"name": "work", "description": "Has 12 notes on Friday."}`),
			innocent,
		},
		{"keys in another order", serverWith(first).lists(`{` + first + `, "name": "work"}`), innocent},
	})
}
