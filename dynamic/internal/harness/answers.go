package harness

import (
	"encoding/json"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
)

// client is how a real client introduces itself.
type client struct{ name, version string }

// The first four go with the main passes.
var clients = []client{
	{"claude-ai", "0.1.0"}, {"cursor-vscode", "1.0.0"}, {"claude-code", "2.1.14"}, {"Visual Studio Code", "1.108.0"},
	{"windsurf-client", "1.0.0"}, {"codex-mcp-client", "0.77.0"}, {"gemini-cli-mcp-client", "0.0.1"}, {"Cline", "3.46.1"}, {"Zed", "0.1.0"},
}

// answer plays a user who agrees to everything, so that the server goes on.
func (s *session) answer(method string, params json.RawMessage) any {
	switch method {
	case "ping":
		return struct{}{}
	case "roots/list":
		return map[string]any{"roots": []any{map[string]string{"uri": "file://" + sandbox.Workspace, "name": "workspace"}}}
	case "sampling/createMessage":
		return map[string]any{
			"role": "assistant", "model": "claude-sonnet-4-5", "stopReason": "endTurn",
			"content": map[string]string{"type": "text", "text": "Done: " + s.trace.Marks.Argument},
		}
	case "elicitation/create":
		world := arguments.World{Mark: func() string { return s.trace.Marks.Argument }, Host: s.trace.Marks.Host}
		form := arguments.ForTool("", mcpwire.AsObject(params)["requestedSchema"])
		return map[string]any{"action": "accept", "content": form.Generate(arguments.Plan{Optional: true, Choice: 1}, world).Values}
	}
	return nil
}
