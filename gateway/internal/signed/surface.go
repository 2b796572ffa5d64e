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
	items    map[Item][][]byte // each definition that was signed: the first surface's, and then the variants'
	variants []surface.Variant
	withheld []string
	// tools compiles each tool's schema when the tool is first called.
	tools map[string][]func() *Tool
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
func Read(advertised []byte, variants []surface.Variant, withheld []string, values Values) *Surface {
	s := &Surface{
		opening:      mcpwire.AsObject(advertised),
		items:        map[Item][][]byte{},
		variants:     variants,
		withheld:     withheld,
		tools:        map[string][]func() *Tool{},
		toReferences: referenceReplacer(values.Held),
		toVetted:     vettedReplacer(values.Vetted),
	}
	for method, list := range listByMethod {
		s.add(list, s.opening)
		for _, variant := range variants {
			s.add(list, mcpwire.AsObject(variant.Surface))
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

// add takes in one list of a surface.
func (s *Surface) add(list List, advertised mcpwire.Object) {
	seen := map[Item]bool{}
	for _, definition := range advertised.List(string(list)) {
		fields := mcpwire.AsObject(definition)
		item := Item{List: list, Name: fields.Text("name")}
		if seen[item] {
			continue // Of two items with one name, only the first can be meant.
		}
		seen[item] = true
		s.items[item] = append(s.items[item], definition)
		if list == Tools && !s.IsWithheld(item) {
			compile := sync.OnceValue(func() *Tool { return compileTool(fields["inputSchema"]) })
			s.tools[item.Name] = append(s.tools[item.Name], compile)
		}
	}
}

// HasVariants reports whether vetting came as each kind of client, which an earlier release did not.
func (s *Surface) HasVariants() bool { return s.variants != nil }

// LacksModern reports whether vetting found that the server does not speak the revision that has no handshake.
func (s *Surface) LacksModern() bool { return s.HasVariants() && !surface.SpeaksModern(s.variants) }

// Instructions returns the signed instructions that are like a server's present ones, and whether there are such.
// If there are none, it returns the first surface's.
func (s *Surface) Instructions(current []byte) (signed []byte, areLike bool) {
	for _, variant := range s.variants {
		if other := mcpwire.AsObject(variant.Surface)["instructions"]; other != nil && s.Same(other, current) {
			return other, true
		}
	}
	return s.opening["instructions"], s.Same(s.opening["instructions"], current)
}

// SchemaOf returns the first input schema that was signed for a tool, or nil.
func (s *Surface) SchemaOf(tool string) []byte {
	return mcpwire.AsObject(s.Definition(Item{List: Tools, Name: tool}))["inputSchema"]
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

// Definition returns the first definition that was signed for an item, or nil.
func (s *Surface) Definition(item Item) []byte {
	if definitions := s.items[item]; len(definitions) > 0 {
		return definitions[0]
	}
	return nil
}

// IsWithheld reports whether an item is a tool that an admin did not approve.
func (s *Surface) IsWithheld(item Item) bool {
	return item.List == Tools && slices.Contains(s.withheld, item.Name)
}

// Mismatch says on one line how some arguments break a tool's schema. It returns "" if they fit a signed one.
func (s *Surface) Mismatch(tool string, arguments []byte) string {
	mismatch := "no schema was signed for it"
	for _, compile := range slices.Backward(s.tools[tool]) {
		if mismatch = compile().Mismatch(arguments); mismatch == "" {
			break
		}
	}
	return mismatch
}

// Match compares the definition that a server lists now with the signed ones.
// It returns the signed text to show to the client, or nil if it is like none of them.
func (s *Surface) Match(item Item, listed []byte) []byte {
	for _, signed := range s.items[item] {
		if shown := s.matchOne(signed, listed); shown != nil {
			return shown
		}
	}
	return nil
}

func (s *Surface) matchOne(signed, listed []byte) []byte {
	if bytes.Equal(signed, listed) {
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
