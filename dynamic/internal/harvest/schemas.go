package harvest

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/complaints"
)

const (
	maxSchemas     = 3
	maxSchemaDepth = 8
	maxSchemaNodes = 300
	maxSchemaText  = 16 << 10
)

var (
	// parsedBy matches "NoteSchema.safeParse(".
	parsedBy = regexp.MustCompile(`([\w$]+)\.(?:safeParse|parse)(?:Async)?\(`)
	// zodCall matches the start of "z.string()" or "z.coerce.number()", whatever zod was imported as.
	zodCall = regexp.MustCompile(`^[\w$]+(?:\.z|\.coerce)?\s*\.` +
		`(string|number|boolean|array|object|record|enum|literal|union)\(`)
	// leadingName matches the name of another schema.
	leadingName = regexp.MustCompile(`^[\w$]+`)
	// otherName matches the "NoteSchema;" of a definition that only gives a schema a second name.
	otherName = regexp.MustCompile(`^[A-Z][\w$]*;`)
	// optionalEnd matches a field that may be absent.
	optionalEnd = regexp.MustCompile(`\.(optional|nullish)\(\)[^{}]*$`)
	lineComment = regexp.MustCompile(`(?m)(^|\s)//.*`)
)

// DemandsBehind returns what the zod schemas demand whose failure the code reports with a
// message, for a server that says "could not parse the reply" and no more. There is a list for each schema.
func (c *Code) DemandsBehind(message string) [][]complaints.Complaint {
	const (
		shortestPhrase = 12
		maxPhrases     = 4
		lookBack       = 600
	)
	firstLine, _, _ := strings.Cut(message, "\n")
	var names []string
	for _, phrase := range slices.Backward(strings.SplitN(firstLine, ": ", maxPhrases)) {
		if len(phrase) < shortestPhrase {
			continue
		}
		for before := range c.codeBefore(phrase, lookBack) {
			if calls := parsedBy.FindAllStringSubmatch(before, -1); len(calls) > 0 {
				names = append(names, calls[len(calls)-1][1])
			}
			if len(names) >= maxSchemas {
				break
			}
		}
	}
	var demands [][]complaints.Complaint
	for _, name := range slices.Compact(names) {
		reader := schemaReader{code: c, budget: maxSchemaNodes}
		reader.read(name, nil)
		if len(reader.demands) > 0 {
			demands = append(demands, reader.demands)
		}
	}
	return demands
}

// schemaReader reads the common forms of a zod schema from its source, and skips the others.
type schemaReader struct {
	code    *Code
	budget  int
	demands []complaints.Complaint
}

func (r *schemaReader) read(source string, path []string) {
	r.budget--
	if r.budget < 0 || len(path) > maxSchemaDepth {
		return
	}
	source = strings.TrimSpace(source)
	call := zodCall.FindStringSubmatch(source)
	if call == nil {
		if definition := r.code.definitionOf(leadingName.FindString(source)); definition != "" {
			r.read(definition, path)
		}
		return
	}
	inside := strings.TrimSpace(source[len(call[0]):])
	demand := complaints.Complaint{Path: path, Type: complaints.Type(call[1])}
	switch call[1] {
	case "object":
		r.demands = append(r.demands, demand)
		r.readFields(strings.TrimPrefix(inside, "{"), path)
	case "array":
		r.demands = append(r.demands, demand)
		r.read(inside, append(slices.Clone(path), "0"))
	case "union":
		r.read(strings.TrimPrefix(inside, "["), path)
	case "record":
		r.demands = append(r.demands, complaints.Complaint{Path: path, Type: complaints.Object})
	case "enum", "literal":
		demand.Type = complaints.String
		for _, item := range listItems(strings.TrimPrefix(inside, "[")) {
			demand.Options = append(demand.Options, strings.Trim(item, "'\"`"))
		}
		r.demands = append(r.demands, demand)
	default:
		r.demands = append(r.demands, demand)
	}
}

func (r *schemaReader) readFields(source string, path []string) {
	for _, field := range listItems(source) {
		name, schema, isField := strings.Cut(field, ":")
		if isField && !optionalEnd.MatchString(schema) {
			r.read(schema, append(slices.Clone(path), strings.Trim(name, `'" `)))
		}
	}
}

// definitionOf returns the code from where a name is set to a zod schema on, or nothing.
func (c *Code) definitionOf(name string) string {
	if name == "" {
		return ""
	}
	if known, isKnown := c.definitions[name]; isKnown {
		return known
	}
	c.definitions[name] = ""
	for _, assignment := range []string{" " + name + " = ", "," + name + "=", " " + name + "="} {
		for _, file := range c.files {
			_, rest, _ := strings.Cut(file, assignment)
			rest = rest[:min(len(rest), maxSchemaText)]
			if zodCall.MatchString(rest) || otherName.MatchString(rest) {
				c.definitions[name] = lineComment.ReplaceAllString(rest, "")
				return c.definitions[name]
			}
		}
	}
	return ""
}

// listItems splits code at its commas, up to the bracket that closes the list.
func listItems(source string) []string {
	var items []string
	var quote rune
	depth := 0
	start := 0
	for i, c := range source {
		switch {
		case quote != 0:
			if c == quote && source[i-1] != '\\' {
				quote = 0
			}
		case strings.ContainsRune("'\"`", c):
			quote = c
		case strings.ContainsRune("([{", c):
			depth++
		case depth > 0 && strings.ContainsRune(")]}", c):
			depth--
		case depth == 0 && strings.ContainsRune(",)]}", c):
			if item := strings.TrimSpace(source[start:i]); item != "" {
				items = append(items, item)
			}
			if c != ',' {
				return items
			}
			start = i + 1
		}
	}
	return items
}
