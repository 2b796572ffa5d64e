// Package signed compares what a running server advertises with the surface that its approval signed.
package signed

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
)

// List is one of the lists of a surface, by its key in a result.
type List string

// The lists of a surface.
const (
	Tools             List = "tools"
	Prompts           List = "prompts"
	Resources         List = "resources"
	ResourceTemplates List = "resourceTemplates"
)

var listByMethod = map[string]List{
	"tools/list":               Tools,
	"prompts/list":             Prompts,
	"resources/list":           Resources,
	"resources/templates/list": ResourceTemplates,
}

// ListOf returns the list that a method asks for, and whether it asks for one.
func ListOf(method string) (List, bool) {
	list, isListing := listByMethod[method]
	return list, isListing
}

// Item names one tool, prompt, resource or template.
type Item struct {
	List List
	Name string
}

// Surface is all that a server may advertise. It does not change, so sessions can share it.
type Surface struct {
	opening  mcpwire.Object
	items    map[Item][]byte
	withheld []string
	// tools compiles each tool's schema when the tool is first called.
	tools map[string]func() *Tool
	// toReferences puts ${NAME} back where a server has written a credential that it holds, as vetting did.
	toReferences *strings.Replacer
	// toVetted puts back the values that settings had under vetting, since a server may name those in its text.
	toVetted *strings.Replacer
}

// Values are those with which a server runs now, and did not under vetting.
type Values struct {
	Held   map[string]string // what the server is given for each credential, by its name
	Vetted map[string]string // what vetting used in place of each setting's value
}

// Read returns the surface of an approval. withheld names the tools that an admin did not approve.
func Read(advertised []byte, withheld []string, values Values) *Surface {
	s := &Surface{
		opening:      mcpwire.AsObject(advertised),
		items:        map[Item][]byte{},
		withheld:     withheld,
		tools:        map[string]func() *Tool{},
		toReferences: referenceReplacer(values.Held),
		toVetted:     vettedReplacer(values.Vetted),
	}
	for method, list := range listByMethod {
		for _, definition := range s.opening.List(string(list)) {
			s.add(list, definition)
		}
		delete(s.opening, string(list))
		delete(s.opening, method)
	}
	return s
}

func referenceReplacer(held map[string]string) *strings.Replacer {
	var pairs []string
	for name, value := range held {
		pairs = append(pairs, value, "${"+name+"}")
	}
	return strings.NewReplacer(pairs...)
}

// vettedReplacer leaves a vetted value as it is, even if a new one is a part of it. Longer texts are tried first.
func vettedReplacer(vetted map[string]string) *strings.Replacer {
	replacements := map[string]string{}
	for _, old := range vetted {
		replacements[old] = old
	}
	maps.Copy(replacements, vetted)
	delete(replacements, "")
	texts := slices.Sorted(maps.Keys(replacements))
	slices.SortStableFunc(texts, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text, replacements[text])
	}
	return strings.NewReplacer(pairs...)
}

func (s *Surface) add(list List, definition []byte) {
	fields := mcpwire.AsObject(definition)
	item := Item{List: list, Name: fields.Text("name")}
	if s.Has(item) {
		return // Of two items with one name, only the first can be meant.
	}
	s.items[item] = definition
	if list == Tools && !s.IsWithheld(item) {
		s.tools[item.Name] = sync.OnceValue(func() *Tool { return compileTool(fields["inputSchema"]) })
	}
}

// Opening returns what the server said of itself when it was greeted under vetting. It must not be changed.
func (s *Surface) Opening() mcpwire.Object { return s.opening }

// Has reports whether an item was signed, even if it is withheld.
func (s *Surface) Has(item Item) bool { return s.items[item] != nil }

// Names returns the names in a list that are approved, in order.
func (s *Surface) Names(list List) []string {
	var names []string
	for item := range s.items {
		if item.List == list && !s.IsWithheld(item) {
			names = append(names, item.Name)
		}
	}
	slices.Sort(names)
	return names
}

// IsWithheld reports whether an item is a tool that an admin did not approve.
func (s *Surface) IsWithheld(item Item) bool {
	return item.List == Tools && slices.Contains(s.withheld, item.Name)
}

// Tool returns an approved tool, or nil if there is none of that name.
func (s *Surface) Tool(name string) *Tool {
	compile, isApproved := s.tools[name]
	if !isApproved {
		return nil
	}
	return compile()
}

// Match compares the definition that a server lists now with the signed one.
// It returns the signed text to show to the client, or nil if the two differ or the item was never signed.
func (s *Surface) Match(item Item, listed []byte) []byte {
	signed := s.items[item]
	if signed == nil || bytes.Equal(signed, listed) {
		return signed
	}
	// Under an older revision of the protocol a server leaves out the keys that came later, so only
	// the keys that it lists are compared. Every revision has a description.
	signedFields := mcpwire.AsObject(signed)
	shown := jsonrpc.Object{}
	for key, value := range mcpwire.AsObject(listed) {
		if signedFields[key] == nil || !s.Same(signedFields[key], value) {
			return nil
		}
		shown[key] = jsontext.Value(signedFields[key])
	}
	if signedFields["description"] != nil && shown["description"] == nil {
		return nil
	}
	return jsonrpc.Encode(shown)
}

// Same reports whether a JSON value is the signed one, apart from spelling, dates, credentials and settings.
func (s *Surface) Same(signed, current []byte) bool {
	if bytes.Equal(signed, current) {
		return true
	}
	current = []byte(s.toReferences.Replace(string(current)))
	// A setting's value may also be an ordinary word of the text, so both sides are rewritten alike.
	before := s.toVetted.Replace(string(surface.Canonical(signed)))
	after := s.toVetted.Replace(string(surface.Canonical(current)))
	return surface.DiffersInDatesAlone(before, after)
}
