package toolschema

import (
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// emptySchema is copied for each step. A schema that the compiler did not make lacks what the validator relies on.
var emptySchema = sync.OnceValue(func() *jsonschema.Schema {
	compiled, _ := compile(map[string]any{"$comment": "a step"}, false) // it is valid
	return compiled
})

// interpose puts a step of a checker between each schema and each of its parts.
func interpose(root *jsonschema.Schema, c *checker) {
	seen := map[*jsonschema.Schema]bool{}
	var visit func(*jsonschema.Schema)
	through := func(part *jsonschema.Schema, isReference bool) *jsonschema.Schema {
		if part == nil {
			return nil
		}
		visit(part)
		between := *emptySchema()
		between.Extensions = []jsonschema.SchemaExt{step{checker: c, to: part, isReference: isReference}}
		return &between
	}
	visit = func(schema *jsonschema.Schema) {
		// The standard's own schemas are shared by all that refer to them, and so are left as they are.
		if seen[schema] || !strings.HasPrefix(schema.Location, location) {
			return
		}
		seen[schema] = true
		schema.Ref = through(schema.Ref, true)
		replaceParts(schema, func(part *jsonschema.Schema) *jsonschema.Schema { return through(part, false) })
		// The validator looks at what these lead to, so no step can stand before that.
		if schema.RecursiveRef != nil {
			visit(schema.RecursiveRef)
		}
		if schema.DynamicRef != nil {
			visit(schema.DynamicRef.Ref)
		}
	}
	visit(root)
}

// replaceParts replaces each schema that is written inside another. replace must take nil too.
func replaceParts(s *jsonschema.Schema, replace func(*jsonschema.Schema) *jsonschema.Schema) {
	for _, part := range []**jsonschema.Schema{
		&s.Not, &s.If, &s.Then, &s.Else, &s.PropertyNames, &s.UnevaluatedProperties,
		&s.Contains, &s.Items2020, &s.UnevaluatedItems, &s.ContentSchema,
	} {
		*part = replace(*part)
	}
	tuple, _ := s.Items.([]*jsonschema.Schema)
	for _, list := range [][]*jsonschema.Schema{s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, tuple} {
		for i, part := range list {
			list[i] = replace(part)
		}
	}
	replaceValues(s.Properties, replace)
	replaceValues(s.DependentSchemas, replace)
	replaceValues(s.PatternProperties, replace)

	replaceIfSchema := func(part any) any {
		if schema, isSchema := part.(*jsonschema.Schema); isSchema {
			return replace(schema)
		}
		return part
	}
	s.Items = replaceIfSchema(s.Items)
	s.AdditionalItems = replaceIfSchema(s.AdditionalItems)
	s.AdditionalProperties = replaceIfSchema(s.AdditionalProperties)
	replaceValues(s.Dependencies, replaceIfSchema)
}

func replaceValues[K comparable, V any](parts map[K]V, replace func(V) V) {
	for key, part := range parts {
		parts[key] = replace(part)
	}
}
