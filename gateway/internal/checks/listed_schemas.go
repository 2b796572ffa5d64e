package checks

import (
	"sync"

	"vet.invalid/vet/internal/mcp/surface"
)

// ListedSchemas notes each tool's schema as it is listed, for a relay that has no signed surface. Over HTTP, a schema
// says which arguments are to be repeated in headers.
type ListedSchemas struct{ byTool sync.Map }

// Check forwards every message.
func (c *ListedSchemas) Check(m Message) Decision {
	if m.Request.Method == "tools/list" {
		for _, tool := range surface.Tools([]byte(m.Fields["result"])) {
			c.byTool.Store(tool.Name, []byte(tool.InputSchema))
		}
	}
	return forward(m)
}

// Of returns a tool's schema, or nil.
func (c *ListedSchemas) Of(tool string) []byte {
	stored, _ := c.byTool.Load(tool)
	schema, _ := stored.([]byte)
	return schema
}
