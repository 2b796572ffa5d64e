// Package toolschema compiles the JSON Schemas that servers really write.
package toolschema

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schema is a compiled schema. One that did not compile rules nothing out.
type Schema struct{ compiled *jsonschema.Schema }

// Compile reads a schema. With formats set, a string must also have the format that is stated for it.
func Compile(schema []byte, formats bool) Schema {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return Schema{}
	}
	// Converters rename "definitions" to "$defs", and leave the references as they were.
	if root, ok := document.(map[string]any); ok && root["definitions"] == nil && root["$defs"] != nil {
		root["definitions"] = root["$defs"]
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref must reach no file and no host
	compiler.UseRegexpEngine(lenientRegexp)
	if formats {
		compiler.AssertFormat()
	}
	const location = "urn:tool"
	if compiler.AddResource(location, document) != nil {
		return Schema{}
	}
	compiled, _ := compiler.Compile(location)
	return Schema{compiled}
}

// Check says how some JSON breaks the schema, if it does.
func (s Schema) Check(text []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || s.compiled == nil {
		return err
	}
	return s.compiled.Validate(value)
}

func lenientRegexp(pattern string) (jsonschema.Regexp, error) {
	if compiled := Pattern(pattern); compiled != nil {
		return compiled, nil
	}
	return regexp.MustCompile(""), nil
}

var unicodeEscape = regexp.MustCompile(`\\u([0-9a-fA-F]{4})`)

// Pattern compiles as much of an ECMAScript pattern as Go can: it drops
// lookarounds, and so may match more. It returns nil if even that fails.
func Pattern(pattern string) *regexp.Regexp {
	if pattern == "" {
		return nil
	}
	compiled, _ := regexp.Compile(withoutLookarounds(unicodeEscape.ReplaceAllString(pattern, `\x{$1}`)))
	return compiled
}

func withoutLookarounds(pattern string) string {
	var kept strings.Builder
	depth, inClass := 0, false // depth counts the groups open inside a lookaround
	for i := 0; i < len(pattern); i++ {
		piece, rest := pattern[i:i+1], pattern[i:]
		switch {
		case piece == `\` && len(rest) > 1:
			piece, i = rest[:2], i+1
		case inClass || piece == "[":
			inClass = piece != "]"
		case piece == "(" && (depth > 0 || lookaround.MatchString(rest)):
			depth++
		case piece == ")" && depth > 0:
			depth--
			continue
		}
		if depth == 0 {
			kept.WriteString(piece)
		}
	}
	return kept.String()
}

var lookaround = regexp.MustCompile(`^\(\?<?[=!]`)
