package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcpwire"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/internal/surface"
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
	for _, a := range order {
		c.add(a.kind, a.risk, "%s: %s", safetext.List(owners[a], 3), a.message).Words = compareWords(a.before, a.after)
	}
	c.addList("tool", false, "removed", beyond(slices.Sorted(maps.Keys(before)), slices.Collect(maps.Keys(after))))
}

func alterations(before, after part) (found []alteration) {
	var added, removed []string
	for _, path := range slices.Sorted(maps.Keys(after)) {
		old, existed := before[path]
		switch now := after[path]; {
		case existed && old == now:
		case existed && surface.DiffersInDatesAlone(old, now), path == "serverInfo.version" && !strings.ContainsAny(now, " \n") && len(now) < 40:
			found = append(found, alteration{kind: "version", message: fmt.Sprintf("%s is %s", shortPath(path), safetext.Clip(now, 40))})
		case strings.HasPrefix(path, "annotations.") && (now == "true" || now == "false"):
			found = append(found, alteration{kind: "annotation", message: fmt.Sprintf("%s is now %s", path[len("annotations."):], now), risk: true})
		case existed || strings.Contains(now, " "):
			kind := map[bool]string{true: "text", false: "schema"}[strings.Contains(now+old, " ")]
			found = append(found, alteration{kind, shortPath(path), old, now, true})
		default:
			added = append(added, shortPath(path)+"="+safetext.Clip(now, 200))
		}
	}
	for _, path := range beyond(slices.Sorted(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		removed = append(removed, shortPath(path))
	}
	if len(added) > 0 {
		found = append(found, alteration{kind: "schema", message: "gains " + safetext.List(added, 5*listed), risk: true})
	}
	if len(removed) > 0 {
		found = append(found, alteration{kind: "schema", message: "loses " + safetext.List(removed, listed)})
	}
	return found
}

// Surfaces lists how what a server advertises differs from what it did.
func Surfaces(old, now json.RawMessage) []reports.Change {
	c := &comparison{old: &reports.Report{Surface: old}, now: &reports.Report{Surface: now}}
	c.surface()
	c.riskFirst()
	return c.changes
}
