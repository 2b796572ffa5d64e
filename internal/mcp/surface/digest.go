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

// Digest hashes a surface. It covers every key, known or not, but neither key order nor list order.
func Digest(surface json.RawMessage) string {
	hashed := append([]byte(recipe+"\n"), Sorted(surface)...)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(hashed))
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
