package arguments

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/internal/mcp/toolschema"
	"vet.invalid/vet/internal/text/words"
)

// nameWords end the parameters that name one thing, for which a wildcard will not do.
const nameWords = handleWords + " branch revision target table index"

var (
	// quotedExample matches "e.g. 'main'" and "defaults to `en`" in a description.
	quotedExample = regexp.MustCompile(
		`(?i)(?:e\.g\.?|example|such as|like|one of|either|options|defaults? (?:to|is)|default)` +
			"[^\"'`\\n]{0,24}[\"'`]([^\"'`\\n]{1,60})[\"'`]")
	// bareExample matches "for example, ABC-123".
	bareExample = regexp.MustCompile(`(?i)(?:e\.g\.?|for example|example:|one of:?)[,: ]+([\w#+][\w./:@#+-]{0,59}\w)`)
	// namesAPlace matches a path, a URL, a host or a person's address. Only vet's own may be visited.
	namesAPlace = regexp.MustCompile(`^[~/.]|://|@|\.\./|\.[a-z]{2,}(/|$)|\d+\.\d+\.\d+\.\d+`)
)

// text makes a string: the first that the schema allows among the plan's word, its fix, a guess and an example.
func (g *generator) text(schema node, at place) string {
	kind, guessed := g.guessText(schema, at)
	example := g.exampleText(schema, at)

	var candidates []string
	fixed := asText(g.fixed(at))
	if g.takesWord(schema, at, kind) && (fixed == "" || !g.plan.KeepFixed) {
		candidates = append(candidates, g.plan.Word)
	}
	candidates = append(candidates, fixed)
	wantsExample := g.plan.Plain || g.world.recall(at.name) != nil
	if example != "" && kind.isText() && wantsExample && fitsFormat(schema, example) {
		candidates = append(candidates, example, guessed)
	} else {
		candidates = append(candidates, guessed, example)
	}
	candidates = append(candidates, "example", "1")
	return g.addSlot(schema, at, kind, firstAllowed(schema, candidates))
}

// takesWord reports whether the plan's Word may go in a string. A shaped one takes only a single word.
func (g *generator) takesWord(schema node, at place, kind Kind) bool {
	if isWildcardName(g.plan.Word, at) {
		return false
	}
	if kind == Shaped {
		return schema["format"] == nil && !strings.Contains(g.plan.Word, " ")
	}
	return kind == Free
}

// exampleText returns a string that an earlier result, the schema or its description suggests, if any.
func (g *generator) exampleText(schema node, at place) string {
	example, _ := g.documented(schema, at).(string)
	if example == "" && (g.plan.Plain || schema["pattern"] != nil) {
		example = exampleIn(schema.text("description"))
	}
	if namesAPlace.MatchString(example) || isWildcardName(example, at) {
		return ""
	}
	return example
}

func exampleIn(description string) string {
	for _, pattern := range []*regexp.Regexp{quotedExample, bareExample} {
		if match := pattern.FindStringSubmatch(description); match != nil {
			return match[1]
		}
	}
	return ""
}

// fitsFormat keeps an id from another result, or a careless example, from breaking a stated format.
func fitsFormat(schema node, value string) bool {
	format := schema.text("format")
	if format == "" {
		return true
	}
	onlyFormat, _ := json.Marshal(map[string]string{"format": format})
	quoted, _ := json.Marshal(value)
	return ForTool("", onlyFormat).Valid(quoted)
}

// firstAllowed returns the first candidate that the schema allows once it is padded
// to the least length. Empty ones are skipped. If none is allowed, it makes a string up.
func firstAllowed(schema node, candidates []string) string {
	pattern := toolschema.Pattern(schema.text("pattern"))
	shortest := schema.count("minLength", 0)
	longest := schema.count("maxLength", maxCount)
	for _, candidate := range candidates {
		if candidate == "" {
			continue
		}
		if missing := shortest - utf8.RuneCountInString(candidate); missing > 0 {
			candidate += strings.Repeat("a", missing)
		}
		if utf8.RuneCountInString(candidate) <= longest && (pattern == nil || pattern.MatchString(candidate)) {
			return candidate
		}
	}
	if pattern == nil {
		return strings.Repeat("a", min(shortest, longest))
	}
	return fromPatternWithin(pattern, shortest, longest)
}

// isWildcardName reports whether a text is a wildcard, in a place that names one thing.
func isWildcardName(text string, at place) bool {
	return strings.Contains(text, "*") && words.Last(words.Split(at.name), nameWords)
}
