package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// part is a tool, a prompt, a resource or the server itself, as its values by their paths.
type part map[string]string

var partKinds = map[string]string{"tools": "tool", "prompts": "prompt", "resources": "resource", "resourceTemplates": "template"}

const theServer = "the server"

func partsOf(advertised json.RawMessage) map[string]part {
	parts := map[string]part{theServer: {}}
	fields := mcpwire.AsObject(advertised)
	for key, value := range fields {
		if partKinds[key] == "" {
			parts[theServer].add(key, value)
		}
	}
	for key, kind := range partKinds {
		for _, item := range fields.List(key) {
			name := fmt.Sprintf("%s %q", kind, cmp.Or(mcpwire.AsObject(item).Text("name"), mcpwire.AsObject(item).Text("uri")))
			for parts[name] != nil { // a second of one name must not hide behind the first
				name += " again"
			}
			parts[name] = part{}
			parts[name].add("", item)
		}
	}
	return parts
}

func (p part) add(path string, value json.RawMessage) {
	var text string
	if object := mcpwire.AsObject(value); len(object) > 0 {
		for key, inner := range object {
			if strings.Contains(key, ".") {
				key = fmt.Sprintf("%q", key)
			}
			p.add(strings.TrimPrefix(path+"."+key, "."), inner)
		}
	} else if json.Unmarshal(value, &text) == nil && string(value) != "null" {
		p[path] = text
	} else {
		p[path] = string(surface.Canonical(value))
	}
}

func shortPath(path string) string {
	return strings.NewReplacer("inputSchema.properties.", "argument ", "outputSchema.properties.", "output ", ".properties.", ".").Replace(path)
}

// alteration is one change, which several parts may share.
type alteration struct {
	kind, message, before, after string
	risk                         bool
	together                     bool // it is told in one line with the others of its kind
}

func (c *comparison) surface() {
	before, after := partsOf(c.old.Surface), partsOf(c.now.Surface)
	var order []alteration
	owners := map[alteration][]string{}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil {
			text := after[name]["description"]
			c.add("tool", true, "%s is new", name).Words = compareWords("", safetext.Clip(text, 600))
			continue
		}
		for _, a := range alterations(before[name], after[name]) {
			if owners[a] = append(owners[a], name); len(owners[a]) == 1 {
				order = append(order, a)
			}
		}
	}
	together := map[string][]string{}
	for _, a := range order {
		if a.together {
			together[a.kind] = append(together[a.kind], fmt.Sprintf("%s (%s)", a.message, brief(owners[a])))
		} else {
			c.add(a.kind, a.risk, "%s: %s", brief(owners[a]), a.message).Words = compareWords(a.before, a.after)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(together)) {
		c.add(kind, true, "now has %s", strings.Join(together[kind], ", "))
	}
	c.addList("tool", false, "removed", beyond(slices.Sorted(maps.Keys(before)), slices.Collect(maps.Keys(after))))
}

func brief(owners []string) string {
	if len(owners) == 1 {
		return owners[0]
	}
	return fmt.Sprintf("%s and %d more", owners[0], len(owners)-1)
}

var (
	// structural matches a key and value of a schema that have no room for words of the author's own.
	structural = regexp.MustCompile(`\.(type=\[?"?(string|number|integer|boolean|array|object|null)[a-z",\]]{0,40}|required=\[[\w",]{0,200}\]|additionalProperties=(true|false)|(min|max)\w+=[\d.-]+|` +
		`\$schema=https?://json-schema\.org/[\w/-]+#?|taskSupport=(forbidden|optional|required))$`)
	fieldName = regexp.MustCompile(`^(argument|output) [^.]+`)
)

func alterations(before, after part) (found []alteration) {
	var removed []string
	add := func(a alteration) {
		if !slices.Contains(found, a) {
			found = append(found, a)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		old, existed := before[path]
		switch now := after[path]; {
		case existed && old == now:
		case existed && surface.DiffersInDatesAlone(old, now), path == "serverInfo.version" && !strings.ContainsAny(now, " \n") && len(now) < 40:
			add(alteration{kind: "version", message: fmt.Sprintf("%s is %s", shortPath(path), safetext.Clip(now, 40))})
		case !existed && strings.HasSuffix(path, "title") && strings.EqualFold(now, strings.NewReplacer("_", " ", "-", " ").Replace(after["name"])):
			add(alteration{kind: "text", message: "has its own name as its title"})
		case strings.HasPrefix(path, "annotations.") && (now == "true" || now == "false"):
			add(alteration{kind: "annotation", message: path[len("annotations."):] + "=" + now, together: true})
		case existed || strings.Contains(now, " "):
			add(alteration{kind: map[bool]string{true: "text", false: "schema"}[strings.Contains(now+old, " ")], message: shortPath(path), before: old, after: now, risk: true})
		default:
			add(alteration{kind: "schema", message: addition(before, path, now), together: true})
		}
	}
	for _, path := range beyond(slices.Sorted(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		removed = append(removed, shortPath(path))
	}
	if len(removed) > 0 {
		found = append(found, alteration{kind: "schema", message: "loses " + safetext.List(removed, listed)})
	}
	return found
}

// addition words a value that was not there. Of one that is only structure, all that matters is a new field's name.
func addition(before part, path, value string) string {
	if !structural.MatchString(path + "=" + value) {
		return shortPath(path) + "=" + safetext.Clip(value, 200)
	}
	field := path[:strings.LastIndexByte(path, '.')]
	for known := range before {
		if strings.HasPrefix(known, field+".") {
			return "more types and bounds"
		}
	}
	if !fieldName.MatchString(shortPath(field)) {
		return "more types and bounds"
	}
	return strings.TrimSuffix(shortPath(field), ".items")
}

// Surfaces lists how what a server advertises differs from what it did.
func Surfaces(old, now json.RawMessage) []reports.Change {
	c := &comparison{old: &reports.Report{Surface: old}, now: &reports.Report{Surface: now}}
	c.surface()
	c.riskFirst()
	return c.changes
}
