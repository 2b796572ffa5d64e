package checks

import (
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

// signedListing keeps out of a listing each tool, prompt and template that is not as it was signed.
type signedListing struct {
	surface *signed.Surface
	changed *changedItems
	clean   func(text string) string
	report  func(violation.Violation) bool
}

func (c signedListing) Check(m Message) Decision {
	list, isListing := signed.ListOf(m.Request.Method)
	if !isListing || !m.HasResult() {
		return forward(m)
	}
	listed, _ := m.Result.Array(string(list)) // Anything but an array lists nothing.
	kept := []jsontext.Value{}
	for _, definition := range listed {
		if shown := c.show(list, definition); shown != nil {
			kept = append(kept, shown)
		}
	}
	result := protocolFields(m.Result)
	result[string(list)] = jsonrpc.Encode(kept)
	if cursor := m.Result["nextCursor"]; cursor.Kind() == '"' {
		result["nextCursor"] = cursor
	}
	return forward(m.withResult(result))
}

// show returns what the client sees of one listed definition, or nil if it sees nothing.
func (c signedListing) show(list signed.List, definition []byte) []byte {
	item := signed.Item{List: list, Name: mcpwire.AsObject(definition).Text("name")}
	if c.surface.IsWithheld(item) {
		return nil
	}
	if signedText := c.surface.Match(item, definition); signedText != nil {
		return signedText
	}
	if list == signed.Resources { // Resources are data, and come and go.
		cleaned, _ := jsonrpc.RewriteStrings(definition, c.clean)
		return cleaned
	}
	why := "was not there when it was approved"
	if c.surface.Has(item) {
		why = "has changed since it was approved"
		c.changed.add(item)
	}
	what := fmt.Sprintf("withheld %q from its %s: it %s", safetext.Clip(item.Name, maxNameBytes), list, why)
	c.report(violation.Violation{Blame: violation.Server, Kind: "surface", What: what})
	return nil
}

// changedItems holds the items that the server has listed otherwise than they were signed.
// They cannot be called for the rest of the session, even if the server goes back to what was signed.
type changedItems struct {
	lock  sync.Mutex
	items map[signed.Item]bool
}

func (c *changedItems) add(item signed.Item) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.items == nil {
		c.items = map[signed.Item]bool{}
	}
	c.items[item] = true
}

func (c *changedItems) has(item signed.Item) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.items[item]
}
