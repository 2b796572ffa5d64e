// Package surface reads and digests what a server advertises.
package surface

import (
	"encoding/json"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Tool is the part of a tool's definition that vet acts on.
type Tool struct {
	Name, Description string
	InputSchema       json.RawMessage
	ReadOnly          bool // it claims readOnlyHint: true
	ClosedWorld       bool // it claims openWorldHint: false
	NonDestructive    bool // it claims destructiveHint: false
	NeedsTask         bool // it can only be called as a task
	Raw               json.RawMessage
}

// Tools returns a surface's tools in the order listed.
func Tools(surface json.RawMessage) (tools []Tool) {
	for _, raw := range mcpwire.AsObject(surface).List("tools") {
		fields := mcpwire.AsObject(raw)
		if fields == nil {
			continue
		}
		hints := mcpwire.AsObject(fields["annotations"])
		tools = append(tools, Tool{
			Name:           fields.Text("name"),
			Description:    fields.Text("description"),
			InputSchema:    fields["inputSchema"],
			ReadOnly:       string(hints["readOnlyHint"]) == "true",
			ClosedWorld:    string(hints["openWorldHint"]) == "false",
			NonDestructive: string(hints["destructiveHint"]) == "false",
			NeedsTask:      mcpwire.AsObject(fields["execution"]).Text("taskSupport") == "required",
			Raw:            raw,
		})
	}
	return tools
}

// Speech is a piece of JSON that a server sent, and in what circumstances.
type Speech struct {
	JSON       []byte
	Where      string
	Tool       string
	Advertised bool   // it is a whole surface
	Prompt     bool   // the user asked for it as instructions to the model
	AsksUser   bool   // it is a request for the user's input
	Echo       []byte // what vet itself had said, which the server may merely repeat
}
