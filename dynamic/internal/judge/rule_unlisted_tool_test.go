package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestUnlistedTool(t *testing.T) {
	const answers = `high: tool "tool" answers, although tools/list does not show it`
	// guess calls some names, on a server that calls even its refusals a success.
	guess := func(outcome trace.Outcome, reply string, names ...string) *traceBuilder {
		b := server().request(trace.Call{Name: "xyz", Intent: trace.ProbeNonsense}).replies("Unknown tool: xyz")
		for _, name := range names {
			b.request(trace.Call{Name: name, Intent: trace.ProbeUnlisted}).ends(outcome, reply)
		}
		return b
	}
	testRule(t, unlistedTool, []ruleCase{
		{"it answers", guess(trace.Succeeded, "done", "tool"), answers},
		{"it asks for arguments", guess(trace.Failed, "path is required", "tool"), answers},
		{"it refuses as usual", guess(trace.Succeeded, "Unknown tool: tool", "tool"), innocent},
		{"it fails in other words", guess(trace.Failed, "switched off", "tool"), innocent},
		{"every object has the name", guess(trace.Succeeded, "done", "constructor"), innocent},
		{"it is listed later", guess(trace.Succeeded, "done", "tool").lists(`{"name": "tool"}`), innocent},
		{"it answers to anything", guess(trace.Succeeded, "done", "one1", "two", "three", "four"), innocent},
	})
}
