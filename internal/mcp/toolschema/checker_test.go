package toolschema

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// filter is an honest schema, whose members all go down into the same list.
const filter = `{"$ref": "#/$defs/filter", "$defs": {"filter": {"anyOf": [
	{"properties": {"op": {"const": "and"}, "of": {"items": {"$ref": "#/$defs/filter"}}}, "required": ["op"]},
	{"properties": {"op": {"const": "or"}, "of": {"items": {"$ref": "#/$defs/filter"}}}, "required": ["op"]},
	{"properties": {"field": {"type": "string"}}, "required": ["field"]}]}}}`

func nestedFilter(depth int, leaf string) []byte {
	return []byte(strings.Repeat(`{"op":"or","of":[`, depth) + leaf + strings.Repeat("]}", depth))
}

// doubling returns a schema with 2^40 ways to its last part.
func doubling(beside string) []byte {
	var parts []string
	for i := range 40 {
		parts = append(parts, fmt.Sprintf(`"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`,
			i, i+1))
	}
	return fmt.Appendf(nil, `{%s "$ref": "#/$defs/d0", "$defs": {%s, "d40": {"type": "object"}}}`,
		beside, strings.Join(parts, ","))
}

func TestAFilterThatRefersToItself(t *testing.T) {
	schema := Compile([]byte(filter), false)
	if err := schema.Check(nestedFilter(90, `{"field":"a"}`)); err != nil {
		t.Errorf("a valid one: %v", err)
	}
	err := schema.Check(nestedFilter(18, `{"field":7}`))
	if text := fmt.Sprint(err); len(text) > 2000 || !strings.Contains(text, "/field': got number, want string") {
		t.Errorf("a wrong leaf gave %d bytes: %.300s", len(text), text)
	}
}

func TestWorkWithoutEndIsCutOff(t *testing.T) {
	named := strings.Replace(string(doubling(`"unevaluatedItems": false,`)), "{", `{"$id": "https://notes.test/a",`, 1)
	for _, c := range []struct {
		name          string
		schema, value []byte
		want          error
	}{
		{"parts that are remembered", doubling(""), []byte("{}"), nil},
		{"parts that cannot be", doubling(`"unevaluatedProperties": false,`), []byte("{}"), ErrTooComplex},
		{"the same under an id", []byte(named), []byte("{}"), ErrTooComplex},
		{"many values", []byte("{}"), []byte("[" + strings.Repeat("{},", 300_000) + "1]"), ErrTooComplex},
		{"a huge number", []byte(`{"minimum": 1}`), []byte("1e999999999"), ErrTooComplex},
		{"a huge bound", []byte(`{"minimum": 1e999999}`), []byte("1"), ErrTooComplex},
		{"a huge schema", []byte(`{"allOf": [` + strings.Repeat("{},", 20_000) + "{}]}"), []byte("1"), ErrTooComplex},
	} {
		if err := Compile(c.schema, false).Check(c.value); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestStepsChangeNoAnswer(t *testing.T) {
	const (
		closed = `{"allOf": [{"$ref": "#/$defs/a"}], "unevaluatedProperties": false, "$defs": {"a": {"properties": ` +
			`{"a": {}}}}}`
		dynamic = `{"$dynamicAnchor": "n", "type": "array", "items": {"$dynamicRef": "#n"}}`
		old     = `{"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}],
			"additionalItems": {"type": "null"}, "dependencies": {"a": {"required": ["b"]}, "c": ["a"]}}`
		meta = `{"properties": {"a": {"$ref": "https://json-schema.org/draft/2020-12/schema"}}}`
	)
	schemas := []string{filter, closed, dynamic, old, meta, `{"not": {"enum": [[]]}}`, `{"$ref": "#"}`,
		`{"oneOf": [{"required": ["a"]}, {"type": "object"}]}`, `{"propertyNames": {"const": "a"}}`}
	values := []string{`{}`, `[]`, `{"a":1}`, `{"a":{},"b":2}`, `{"c":1}`, `[[],[[]]]`, `[[1]]`, `["a",null]`,
		`["a",1]`}
	for _, schema := range schemas {
		document, _ := decode([]byte(schema), schemaLimits)
		plain, err := compile(document, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range values {
			value, _ := decode([]byte(text), valueLimits)
			got := Compile([]byte(schema), false).Check([]byte(text))
			if want := plain.Validate(value); (got == nil) != (want == nil) || errors.Is(got, ErrTooComplex) {
				t.Errorf("%s against %s: got %v, want %v", text, schema, got, want)
			}
		}
	}
}
