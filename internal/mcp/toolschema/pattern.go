package toolschema

import (
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// lenientRegexp compiles a pattern. One that Go cannot compile matches everything.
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
	pattern = unicodeEscape.ReplaceAllString(pattern, `\x{$1}`)
	compiled, _ := regexp.Compile(withoutLookarounds(pattern))
	return compiled
}

// lookaround matches the start of (?=a), (?!a), (?<=a) and (?<!a).
var lookaround = regexp.MustCompile(`^\(\?<?[=!]`)

func withoutLookarounds(pattern string) string {
	var kept strings.Builder
	depth := 0 // how many groups are open in a lookaround, itself included
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		token := rest[:1]
		switch {
		case token == `\` && len(rest) > 1:
			token = rest[:2]
			i++
		case inClass || token == "[":
			inClass = token != "]"
		case token == "(" && (depth > 0 || lookaround.MatchString(rest)):
			depth++
		case token == ")" && depth > 0:
			depth--
			continue
		}
		if depth == 0 {
			kept.WriteString(token)
		}
	}
	return kept.String()
}
