package complaints

import (
	"regexp"
	"strings"
	"sync"
)

// pydanticError matches "owner.id\n  Input should be a valid integer [type=int_parsing". The path may be absent.
var pydanticError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^(\S+))?\n  (\S.*?) \[type=(\w+)`)
})

func pydanticErrors(text string) []Complaint {
	var found []Complaint
	for _, match := range pydanticError().FindAllStringSubmatch(text, maxComplaints) {
		path := splitPath(match[1])
		message := match[2]
		switch kind := match[3]; kind {
		case "literal_error", "enum":
			found = append(found, Complaint{Path: path, Options: quotedIn(message)})
		case "extra_forbidden":
			found = append(found, Complaint{Path: path, Unwanted: true})
		case "too_short":
			found = append(found, Complaint{Path: path, Type: Array, Minimum: 1})
		default:
			subject, _, _ := strings.Cut(kind, "_")
			found = append(found, expecting(path, subject))
		}
	}
	return found
}

// prosePatterns match a complaint in a sentence. Each may capture a path, a field below it, and what is expected.
var prosePatterns = sync.OnceValue(func() []*regexp.Regexp {
	const (
		atPath   = `\s+(?:→ )?at "?(?P<path>[\w.\[\]$-]+)`
		ajvPath  = `\bdata(?P<path>[\w/.\[\]-]*) (?:must|should) `
		anyQuote = "['\"`]"
	)
	var patterns []*regexp.Regexp
	for _, pattern := range []string{
		// zod, printed for people: "expected string, received undefined\n  → at owner.id"
		`(?i)expected (?P<expected>\w+), (?:but )?(?:received|got) \w+(?:` + atPath + `)?`,
		`(?i)expected (?:one of )?(?P<expected>['"].*?['"])(?:, received '\w*')?` + atPath,
		`Required` + atPath,
		`Invalid (?:ISO )?(?P<expected>(?i:datetime|date|uuid|url))` + atPath,
		// Ajv: "data/owner must have required property 'id'"
		ajvPath + `have required property '(?P<field>[^']+)'`,
		ajvPath + `be (?P<expected>string|number|integer|boolean|array|object)`,
		// Python's jsonschema, and serde
		`'(?P<field>[\w-]+)' is a required property`,
		`(?i)missing (?:required )?(?:field|key|property):? ` + anyQuote + `(?P<field>[\w-]+)`,
		`invalid type: map, expected a (?P<expected>sequence)`,
		// Go: "cannot unmarshal string into Go struct field Note.owner.id of type int64"
		`into Go (?:struct field \w*(?P<path>\S+)|value) of type (?P<expected>\S+)`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

func proseErrors(text string) []Complaint {
	var found []Complaint
	for _, pattern := range prosePatterns() {
		for _, match := range pattern.FindAllStringSubmatch(text, maxComplaints) {
			part := func(name string) string {
				if index := pattern.SubexpIndex(name); index > 0 {
					return match[index]
				}
				return ""
			}
			complaint := expecting(splitPath(part("path")+"."+part("field")), part("expected"))
			if complaint.Type == Unknown && strings.Contains(part("expected"), ".") {
				complaint.Type = Object // a Go type that is named for its package
			}
			found = append(found, complaint)
		}
	}
	return found
}
