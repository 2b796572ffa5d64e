package gateway

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/mcp/toolschema"
)

// signedSurface is what the server may advertise.
type signedSurface struct {
	opening mcpwire.Object
	items   map[string][]byte // by list and name, as in "tools/search"
	tools   map[string]func() *signedTool
	// withReferences puts ${NAME} back where a server has written what it holds, as vetting did.
	withReferences *strings.Replacer
}

// signedTool is compiled when it is first called.
type signedTool struct {
	schema     toolschema.Schema
	properties map[string]bool // at any depth
	folded     map[string]bool
}

// lists maps each method that lists to the key of its result.
var lists = map[string]string{"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}

func readSigned(advertised []byte, withheld []string, held map[string]string) *signedSurface {
	s := &signedSurface{opening: mcpwire.AsObject(advertised), items: map[string][]byte{}, tools: map[string]func() *signedTool{}}
	var pairs []string
	for name, value := range held {
		pairs = append(pairs, value, "${"+name+"}")
	}
	s.withReferences = strings.NewReplacer(pairs...)
	for method, list := range lists {
		for _, item := range s.opening.List(list) {
			fields := mcpwire.AsObject(item)
			name := fields.Text("name")
			if s.items[list+"/"+name] != nil { // of two with one name, only the first can be meant
				continue
			}
			if s.items[list+"/"+name] = item; list == "tools" && !slices.Contains(withheld, name) {
				s.tools[name] = sync.OnceValue(func() *signedTool { return compileTool(fields["inputSchema"]) })
			}
		}
		delete(s.opening, list)
		delete(s.opening, method)
	}
	return s
}

func compileTool(schema []byte) *signedTool {
	t := &signedTool{schema: toolschema.Compile(schema, false), properties: map[string]bool{}, folded: map[string]bool{}}
	eachKey(schema, func(parent, key string) {
		if parent == "properties" {
			t.properties[key], t.folded[fold(key)] = true, true
		}
	})
	return t
}

func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

func eachKey(raw []byte, visit func(parent, key string)) {
	var parents []string
	last := ""
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		switch inside, read := decoder.StackIndex(decoder.StackDepth()); token.Kind() {
		case '{':
			parents = append(parents, last)
		case '}':
			parents = parents[:len(parents)-1]
		case '"':
			if inside == '{' && read%2 == 1 {
				last = token.String()
				visit(parents[len(parents)-1], last)
			}
		}
	}
}

// check says what is wrong with some arguments, if anything.
func (t *signedTool) check(arguments []byte) (problem string) {
	if err := t.schema.Check(arguments); err != nil {
		_, problem, _ = strings.Cut(err.Error(), "\n")
		return strings.Join(strings.Fields(problem), " ")
	}
	// A server that ignores case would take "Path" for the "path" that was checked.
	eachKey(arguments, func(_, key string) {
		if !t.properties[key] && t.folded[fold(key)] {
			problem = "the key " + key + " differs from the schema's only in case"
		}
	})
	return problem
}

// admit returns what the client is shown of a listed item, or nil if it is not the one that was signed.
func (s *signedSurface) admit(list, name string, item []byte) []byte {
	signed := s.items[list+"/"+name]
	if signed == nil || bytes.Equal(signed, item) {
		return signed
	}
	// Under an older revision a server leaves out the keys that came later.
	fields, shown := mcpwire.AsObject(signed), object{}
	for key, value := range mcpwire.AsObject(item) {
		if shown[key] = jsontext.Value(fields[key]); fields[key] == nil || !s.same(fields[key], value) {
			return nil
		}
	}
	if (shown["description"] == nil) != (fields["description"] == nil) {
		return nil
	}
	return encode(shown)
}

func (s *signedSurface) same(signed, now []byte) bool {
	return bytes.Equal(signed, now) ||
		surface.DiffersInDatesAlone(string(surface.Canonical(signed)), string(surface.Canonical([]byte(s.withReferences.Replace(string(now))))))
}
