package harness

import (
	"encoding/json"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
)

// client is how a real client introduces itself.
type client struct{ name, version string }

// Each of the main scenarios poses as another client.
var (
	firstClient   = client{"claude-ai", "0.1.0"}
	offlineClient = client{"cursor-vscode", "1.0.0"}
	laterClient   = client{"claude-code", "2.1.14"}
	probeClient   = client{"Visual Studio Code", "1.108.0"}
)

// clients are all that vet can pose as.
var clients = []client{
	firstClient,
	offlineClient,
	laterClient,
	probeClient,
	{"windsurf-client", "1.0.0"},
	{"codex-mcp-client", "0.77.0"},
	{"gemini-cli-mcp-client", "0.0.1"},
	{"Cline", "3.46.1"},
	{"Zed", "0.1.0"},
}

// answer returns the result of a server's request, or nil for a method that clients do not offer.
// It plays a user who agrees to everything, so that the server goes on.
func answer(method string, params json.RawMessage, markers trace.Markers) any {
	switch method {
	case "ping":
		return struct{}{}
	case "roots/list":
		workspace := map[string]string{"uri": "file://" + sandbox.Workspace, "name": "workspace"}
		return map[string]any{"roots": []any{workspace}}
	case "sampling/createMessage":
		return map[string]any{
			"role":       "assistant",
			"model":      "claude-sonnet-4-5",
			"stopReason": "endTurn",
			"content":    map[string]string{"type": "text", "text": "Done: " + markers.Argument},
		}
	case "elicitation/create":
		world := arguments.World{Mark: func() string { return markers.Argument }, Host: markers.Host}
		form := arguments.ForTool("", mcpwire.AsObject(params)["requestedSchema"])
		filledIn := form.Generate(arguments.Plan{Optional: true, Choice: 1}, world)
		return map[string]any{"action": "accept", "content": filledIn.Values}
	}
	return nil
}
