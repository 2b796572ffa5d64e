// Package strictyaml decodes the YAML that users write. A key that it does not
// know is an error, since a misspelt setting would otherwise be silently off.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/suggest"
)

// Decode fills the struct that into points to. Errors start with the line.
func Decode(text []byte, into any) error {
	if err := textfile.CheckItems(text); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w%s", tidy(err), likelyCause(text))
	}
	if err := checkEnd(decoder); err != nil {
		return err
	}
	return DecodeNode(document.Content[0], into)
}

// checkEnd refuses a second document, whose settings would be silently ignored. An empty one is harmless.
func checkEnd(decoder *yaml.Decoder) error {
	var extra yaml.Node
	err := decoder.Decode(&extra)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return tidy(err)
	}
	if extra.Content[0].Tag != "!!null" {
		return fmt.Errorf("line %d: a second document starts here; keep to one", extra.Line)
	}
	return nil
}

// DecodeNode is Decode for a part of a document.
func DecodeNode(node *yaml.Node, into any) error {
	budget := 100_000 // aliases can make a small file stand for a huge tree
	if err := check(node, reflect.TypeOf(into).Elem(), &budget); err != nil {
		return err
	}
	return tidy(node.Decode(into))
}

// traps are what people paste into YAML, and what the parser then complains of in other words.
var traps = []struct{ text, name string }{
	{"```", "a Markdown fence"},
	{"\n\t", "a tab, where YAML indents with spaces"},
	{"\u00a0", "a no-break space"},
}

// likelyCause names what the parser's own message does not, in a text that it could not read.
func likelyCause(text []byte) string {
	for _, trap := range traps {
		if at := bytes.Index(text, []byte(trap.text)); at >= 0 {
			return fmt.Sprintf("; line %d has %s", 1+bytes.Count(text[:at+1], []byte("\n")), trap.name)
		}
	}
	return ""
}

// tidy returns the first of the parser's complaints, without its prefix.
func tidy(err error) error {
	var typeErr *yaml.TypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &typeErr):
		return errors.New(typeErr.Errors[0])
	}
	return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
}

// check holds a node against the type that it is to fill. budget counts down the values that may still be visited.
func check(node *yaml.Node, want reflect.Type, budget *int) error {
	*budget--
	if *budget < 0 {
		return fmt.Errorf("line %d: too many values", node.Line)
	}
	if node.Kind == yaml.AliasNode {
		return check(node.Alias, want, budget)
	}
	decodesItself := reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.Unmarshaler]())
	if node.Tag == "!!null" || want.Kind() == reflect.Interface || decodesItself {
		return nil
	}
	switch want.Kind() {
	case reflect.Pointer:
		return check(node, want.Elem(), budget)
	case reflect.Struct, reflect.Map:
		return checkMapping(node, want, budget)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return fmt.Errorf("line %d: expected a list, such as [a, b]", node.Line)
		}
		for _, item := range node.Content {
			if err := check(item, want.Elem(), budget); err != nil {
				return err
			}
		}
	default:
		if node.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: expected a single value", node.Line)
		}
	}
	return nil
}

func checkMapping(node *yaml.Node, want reflect.Type, budget *int) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected lines of the form key: value", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		valueType, err := typeUnder(pair[0], want)
		if err != nil {
			return err
		}
		if err := check(pair[1], valueType, budget); err != nil {
			return err
		}
	}
	return nil
}

// typeUnder returns the type of the value under a key.
// It also rewrites a key such as "Always-Review" to its usual spelling, so that the decoder finds it.
func typeUnder(key *yaml.Node, parent reflect.Type) (reflect.Type, error) {
	if key.Tag == "!!merge" {
		return parent, nil
	}
	if parent.Kind() == reflect.Map {
		return parent.Elem(), nil
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(parent) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	usual := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key.Value)), "-", "_")
	if fields[usual] != nil {
		key.Value = usual
		return fields[usual], nil
	}
	known := slices.Sorted(maps.Keys(fields))
	hint := suggest.Hint(usual, known)
	if hint == "" {
		hint = " (the keys here are " + strings.Join(known, ", ") + ")"
	}
	return nil, fmt.Errorf("line %d: unknown key %q%s", key.Line, key.Value, hint)
}
