package toolcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Reply is what came back from a call.
type Reply struct {
	JSON    json.RawMessage // the MCP result, or a JSON-RPC error under the key "error"
	IsError bool
}

// Lines returns the reply as text for a person. It is the server's own, and is yet to be escaped.
func (r Reply) Lines() []string {
	fields := mcpwire.AsObject(r.JSON)
	var parts []string
	if message := mcpwire.AsObject(fields["error"]).Text("message"); message != "" {
		parts = append(parts, message)
	}
	for _, item := range fields.List("content") {
		parts = append(parts, describe(mcpwire.AsObject(item)))
	}
	if len(parts) == 0 && fields.Has("structuredContent") {
		parts = append(parts, string(fields["structuredContent"]))
	}
	var lines []string
	for _, part := range parts {
		for line := range strings.Lines(part) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
	}
	return lines
}

// describe returns the text of one item of content. Of an item that has none, it says what it is.
func describe(item mcpwire.Object) string {
	resource := mcpwire.AsObject(item["resource"])
	if item.Text("type") == "text" || resource.Has("text") {
		return item.Text("text") + resource.Text("text")
	}
	what := cmp.Or(item.Text("uri"), resource.Text("uri"), item.Text("mimeType"))
	return fmt.Sprintf("(%s %s; --format json shows it)", item.Text("type"), what)
}
