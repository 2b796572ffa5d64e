package hub

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/internal/text/words"
)

// With many tools, two stand in place of the list: one finds the others, and one calls them.
const (
	searchTool = "search_tools"
	callTool   = "call_tool"

	maxFound = 8
)

const (
	searchSchema = `{"type":"object","required":["query"],"properties":` +
		`{"query":{"type":"string","description":"A few words on what is to be done, or a tool's name"}}}`
	callSchema = `{"type":"object","required":["name"],"properties":` +
		`{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}}}`
)

func (h *Hub) searchTools(all []jsonrpc.Object) []jsonrpc.Object {
	var servers []string
	for _, definition := range all {
		server, _ := h.split(definition.Text("name"))
		servers = append(servers, server)
	}
	about := fmt.Sprintf("Finds tools among the %d of these servers, with their input schemas: %s. Use %s to call one.",
		len(all), strings.Join(slices.Compact(servers), ", "), callTool)
	return []jsonrpc.Object{{
		"name":        jsonrpc.Encode(searchTool),
		"description": jsonrpc.Encode(about),
		"inputSchema": []byte(searchSchema),
		"annotations": []byte(`{"readOnlyHint":true}`),
	}, {
		"name":        jsonrpc.Encode(callTool),
		"description": jsonrpc.Encode("Calls a tool that " + searchTool + " has found, by its name."),
		"inputSchema": []byte(callSchema),
	}}
}

// search returns, as JSON, the definitions that fit a query best.
func (h *Hub) search(arguments jsonrpc.Object) string {
	found := bestFor(arguments.Text("query"), h.definitions(signed.Tools))
	return string(jsonrpc.Encode(map[string]any{"tools": found}))
}

// bestFor ranks tools by the query's words that they have. A rare word counts more, and so does one in a name.
func bestFor(query string, tools []jsonrpc.Object) []jsonrpc.Object {
	const (
		weightInName = 3
		maxWords     = 32
	)
	type candidate struct {
		definition        jsonrpc.Object
		name, description []string
		score             float64
	}
	var candidates []*candidate
	for _, tool := range tools {
		candidates = append(candidates, &candidate{
			definition:  tool,
			name:        stems(tool.Text("name")),
			description: stems(tool.Text("description")),
		})
	}
	wanted := stems(query)
	for _, word := range wanted[:min(len(wanted), maxWords)] {
		having := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool {
			return !slices.Contains(c.name, word) && !slices.Contains(c.description, word)
		})
		for _, c := range having {
			rarity := math.Log(1 + float64(len(candidates))/float64(len(having)))
			if slices.Contains(c.name, word) {
				rarity *= weightInName
			}
			c.score += rarity
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), len(a.name)-len(b.name))
	})
	found := []jsonrpc.Object{}
	for _, c := range candidates[:min(len(candidates), maxFound)] {
		if c.score > 0 {
			found = append(found, c.definition)
		}
	}
	return found
}

// stems returns a text's words, each without the s of a plural.
func stems(text string) []string {
	all := words.Split(text)
	for i, word := range all {
		all[i] = strings.TrimSuffix(word, "s")
	}
	return all
}
