// Package toolschema compiles the JSON Schemas that servers really write, and bounds the work of checking against one.
package toolschema

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"vet.invalid/vet/internal/text/safetext"
)

// ErrTooComplex is wrapped by the error of a check that could not be made, for the work that it would take.
var ErrTooComplex = errors.New("it is too complex to check")

// Schema is a compiled schema. One that did not compile rules nothing out. It is safe for concurrent use.
type Schema struct {
	checker *checker
	excess  error // why the schema is too large to compile
}

// Compile reads a schema. With formats set, a string must also have the format that is stated for it.
func Compile(schema []byte, formats bool) Schema {
	document, err := decode(schema, schemaLimits)
	if errors.Is(err, ErrTooComplex) {
		return Schema{excess: fmt.Errorf("the schema: %w", err)}
	}
	if err != nil {
		return Schema{}
	}
	// Converters rename "definitions" to "$defs", and leave the references as they were.
	if root, ok := document.(map[string]any); ok && root["definitions"] == nil && root["$defs"] != nil {
		root["definitions"] = root["$defs"]
	}
	compiled, err := compile(document, formats)
	if err != nil {
		return Schema{}
	}
	// What these keywords make of a value depends on the way by which it was reached.
	dependsOnWay := bytes.Contains(schema, []byte(`"unevaluated`)) || bytes.Contains(schema, []byte(`"$dynamicRef"`)) ||
		bytes.Contains(schema, []byte(`"$recursiveRef"`))
	return Schema{checker: newChecker(compiled, !dependsOnWay)}
}

func compile(document any, formats bool) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref must reach no file and no host
	compiler.UseRegexpEngine(lenientRegexp)
	if formats {
		compiler.AssertFormat()
	}
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// location is the URL under which a schema is compiled.
const location = "urn:tool"

// Check says on one short line how some JSON breaks the schema, if it does.
func (s Schema) Check(text []byte) error {
	if s.excess != nil {
		return s.excess
	}
	value, err := decode(text, valueLimits)
	if err != nil || s.checker == nil {
		return err
	}
	causes, err := s.checker.check(value)
	if err != nil || len(causes) == 0 {
		return err
	}
	const maxCauseLength = 300
	var sentences []string
	for _, cause := range causes {
		oneLine := strings.Join(strings.Fields(cause.Error()), " ")
		sentences = append(sentences, "- "+safetext.Clip(oneLine, maxCauseLength))
	}
	return errors.New(strings.Join(sentences, " "))
}
