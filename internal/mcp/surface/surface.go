// Package surface reads and digests what a server advertises.
package surface

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// recipe is hashed first, so that another recipe can never give the same digest.
const recipe = "vet.surface/v1"

// ListKeys are the keys of a surface that hold lists, whose order means nothing.
var ListKeys = []string{"tools", "prompts", "resources", "resourceTemplates"}

// Tool is the part of a tool's definition that vet acts on.
type Tool struct {
	Name, Description string
	InputSchema       json.RawMessage
	ReadOnly          bool // it claims readOnlyHint: true
	ClosedWorld       bool // it claims openWorldHint: false
	Harmless          bool // it claims destructiveHint: false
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
			Name: fields.Text("name"), Description: fields.Text("description"), InputSchema: fields["inputSchema"], Raw: raw,
			ReadOnly: string(hints["readOnlyHint"]) == "true", ClosedWorld: string(hints["openWorldHint"]) == "false",
			Harmless: string(hints["destructiveHint"]) == "false", NeedsTask: mcpwire.AsObject(fields["execution"]).Text("taskSupport") == "required",
		})
	}
	return tools
}

// Canonical rewrites JSON with sorted keys and no spacing. Numbers keep their spelling.
func Canonical(raw json.RawMessage) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return raw
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded can be encoded
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Digest covers every key, known or not, but neither key order nor list order.
func Digest(surface json.RawMessage) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(append([]byte(recipe+"\n"), Sorted(surface)...)))
}

// Sorted returns a surface with its keys and lists in a fixed order.
func Sorted(surface json.RawMessage) []byte {
	fields := mcpwire.AsObject(surface)
	for _, key := range ListKeys {
		items := fields.List(key)
		if len(items) == 0 {
			delete(fields, key)
			continue
		}
		for i, item := range items {
			items[i] = Canonical(item)
		}
		slices.SortFunc(items, func(a, b json.RawMessage) int { return cmp.Compare(string(a), string(b)) })
		fields[key], _ = json.Marshal(items)
	}
	sorted, _ := json.Marshal(fields)
	return Canonical(sorted)
}

// Speech is a piece of JSON that a server sent, and in what circumstances.
type Speech struct {
	JSON       []byte
	Where      string
	Tool       string
	Advertised bool   // it is a whole surface
	Prompt     bool   // the user asked for it as instructions to the model
	Echo       []byte // what vet itself had said, which the server may merely repeat
}
