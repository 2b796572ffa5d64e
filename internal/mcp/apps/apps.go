// Package apps knows what an MCP App asks of the client that shows its page. The page runs outside vet's sandbox, so
// each origin of its content policy, and each permission, is a right:
//
//	"_meta": {"ui": {"csp": {"connectDomains": ["https://api.example.com"]}, "permissions": {"camera": {}}}}
//
// needs connect:https://api.example.com and camera.
package apps

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// maxDepth is that of the deepest holder of a _meta: a resource, in the content, of a task's result.
const maxDepth = 6

// holderKeys lead from a result to each object whose _meta a client may obey.
var holderKeys = []string{"tools", "resources", "resourceTemplates", "contents", "content", "resource", "result"}

var rightForm = regexp.MustCompile(`^\w{1,40}(:[!-~]{1,300})?$`)

// IsRight reports whether a text has the form of an App's right. What has not can never be allowed.
func IsRight(text string) bool { return rightForm.MatchString(text) }

// Rights returns what the Apps in a result, or in a surface, ask for.
func Rights(result []byte) []string {
	asked := map[string]bool{}
	Limit(result, func(right string) bool {
		asked[right] = true
		return true
	})
	return slices.Sorted(maps.Keys(asked))
}

// Limit returns a result without the rights that are not allowed. It returns nil if there are none such.
func Limit(result []byte, allows func(right string) bool) []byte {
	mayHaveMeta := bytes.Contains(result, []byte("_meta")) || bytes.Contains(result, []byte(`\u00`))
	if !mayHaveMeta {
		return nil
	}
	return limiter(allows).holder(result, maxDepth)
}

// limiter says which rights are allowed. Each of its methods returns nil for a value that can stay as it is.
type limiter func(right string) bool

func (l limiter) allows(right string) bool { return IsRight(right) && l(right) }

func (l limiter) holder(value json.RawMessage, depth int) json.RawMessage {
	if depth == 0 {
		return nil
	}
	if bytes.HasPrefix(value, []byte("[")) {
		return editItems(value, func(item json.RawMessage) json.RawMessage { return l.holder(item, depth-1) })
	}
	return editFields(value, func(key string, inner json.RawMessage) json.RawMessage {
		switch {
		case key == "_meta":
			return editFields(inner, l.metaField)
		case slices.Contains(holderKeys, key):
			return l.holder(inner, depth-1)
		}
		return nil
	})
}

func (l limiter) metaField(key string, value json.RawMessage) json.RawMessage {
	switch key {
	case "ui":
		return editFields(value, l.uiField)
	case "openai/widgetCSP":
		return editFields(value, l.origins)
	}
	return nil
}

func (l limiter) uiField(key string, value json.RawMessage) json.RawMessage {
	switch key {
	case "csp":
		return editFields(value, l.origins)
	case "permissions":
		return editFields(value, func(permission string, _ json.RawMessage) json.RawMessage {
			return removeUnless(l.allows(permission))
		})
	}
	return nil
}

// origins limits one list of a content policy. Its key is as in connectDomains, or connect_domains.
func (l limiter) origins(key string, list json.RawMessage) json.RawMessage {
	if !bytes.HasPrefix(list, []byte("[")) {
		return removeUnless(string(list) == "null")
	}
	use := strings.TrimSuffix(strings.TrimSuffix(key, "Domains"), "_domains")
	return editItems(list, func(item json.RawMessage) json.RawMessage {
		var origin string
		return removeUnless(json.Unmarshal(item, &origin) == nil && l.allows(use+":"+origin))
	})
}

// Pages returns the resources that hold the pages of a surface's Apps. One that a tool names need not be listed.
func Pages(advertised []byte) []string {
	lists := mcpwire.AsObject(advertised)
	var pages []string
	for _, tool := range lists.List("tools") {
		meta := mcpwire.AsObject(mcpwire.AsObject(tool)["_meta"])
		pages = append(pages, mcpwire.AsObject(meta["ui"]).Text("resourceUri"))
		pages = append(pages, meta.Text("ui/resourceUri"), meta.Text("openai/outputTemplate"))
	}
	for _, resource := range lists.List("resources") {
		if uri := mcpwire.AsObject(resource).Text("uri"); strings.HasPrefix(uri, "ui://") {
			pages = append(pages, uri)
		}
	}
	slices.Sort(pages)
	return slices.DeleteFunc(slices.Compact(pages), func(uri string) bool { return uri == "" })
}
