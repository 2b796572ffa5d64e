package changes

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// Surfaces returns how what a server advertises differs from what it did, with what adds risk first.
func Surfaces(old, now json.RawMessage) []reports.Change { return riskFirst(surfaceChanges(old, now)) }

// isUpgrade reports whether a server is as it was, and only vet has since learnt to read variants and Apps' rights.
func isUpgrade(old, now *reports.Report) bool {
	return old.Variants == nil && old.Digests == now.Digests
}

// advertisedChanges compares two surfaces with their variants.
func advertisedChanges(old, now *reports.Report) []reports.Change {
	if isUpgrade(old, now) || now.Variants == nil {
		return surfaceChanges(old.Surface, now.Surface)
	}
	before := surface.WithVariants(old.Surface, old.Variants)
	after := surface.WithVariants(now.Surface, now.Variants)
	return surfaceChanges(before, after)
}

// difference is one way in which a part has changed. Parts that changed in the same way share one line.
type difference struct {
	kind, message, before, after string
	risk                         bool
	isAddition                   bool // a small new value; the additions of a kind share one line, which adds risk
}

func surfaceChanges(old, now json.RawMessage) []reports.Change {
	before := partsOf(old)
	after := partsOf(now)
	var changes []reports.Change
	var partsByDifference groups[difference]
	for _, name := range sortedKeys(after) {
		if before[name] == nil {
			change := risky("tool", "%s is new", name)
			change.Words = compareWords("", safetext.Clip(after[name]["description"], 600))
			changes = append(changes, change)
			continue
		}
		for _, d := range differences(before[name], after[name]) {
			partsByDifference.add(d, name)
		}
	}
	changes = append(changes, describeDifferences(partsByDifference)...)
	return append(changes, harmlessList("tool", "removed", keysNotIn(before, after))...)
}

func describeDifferences(partsByDifference groups[difference]) []reports.Change {
	var changes []reports.Change
	additions := map[string][]string{}
	for _, d := range partsByDifference.keys {
		parts := safetext.List(partsByDifference.names[d], 1)
		if d.isAddition {
			additions[d.kind] = append(additions[d.kind], fmt.Sprintf("%s (%s)", d.message, parts))
			continue
		}
		changes = append(changes, reports.Change{
			Kind:    d.kind,
			Risk:    d.risk,
			Message: parts + ": " + d.message,
			Words:   compareWords(d.before, d.after),
		})
	}
	for _, kind := range sortedKeys(additions) {
		changes = append(changes, risky(kind, "now has %s", strings.Join(additions[kind], ", ")))
	}
	return changes
}

// differences returns each distinct way in which a part has changed.
func differences(before, after part) []difference {
	var found groups[difference]
	for _, path := range sortedKeys(after) {
		if old, existed := before[path]; !existed || old != after[path] {
			found.add(differenceAt(path, before, after), path)
		}
	}
	var removed []string
	for _, path := range keysNotIn(before, after) {
		removed = append(removed, shortPath(path))
	}
	if len(removed) > 0 {
		loss := difference{kind: "schema", message: "loses " + safetext.List(removed, harmlessListed)}
		return append(found.keys, loss)
	}
	return found.keys
}

// differenceAt classifies a value that is new or has changed.
func differenceAt(path string, before, after part) difference {
	old, existed := before[path]
	now := after[path]
	isVersionNumber := path == "serverInfo.version" && !strings.ContainsAny(now, " \n") && len(now) < 40
	isHint := strings.HasPrefix(path, "annotations.") && (now == "true" || now == "false")
	switch {
	case isVersionNumber, existed && surface.DiffersInDatesAlone(old, now):
		return difference{kind: "version", message: shortPath(path) + " is " + safetext.Clip(now, 40)}
	case !existed && strings.HasSuffix(path, "title") && strings.EqualFold(now, asTitle(after["name"])):
		return difference{kind: "text", message: "has its own name as its title"}
	case isHint:
		hint := strings.TrimPrefix(path, "annotations.")
		return difference{kind: "annotation", message: hint + "=" + now, isAddition: true}
	case strings.Contains(old+now, " "): // it is prose, which the model reads
		return difference{kind: "text", message: shortPath(path), before: old, after: now, risk: true}
	case existed:
		return difference{kind: "schema", message: shortPath(path), before: old, after: now, risk: true}
	}
	return difference{kind: "schema", message: describeAddition(before, path, now), isAddition: true}
}

func asTitle(name string) string { return strings.NewReplacer("_", " ", "-", " ").Replace(name) }

var (
	// structural matches "PATH=VALUE" where a schema leaves no room for words of the author's own,
	// as in "inputSchema.properties.limit.type=integer".
	structural = regexp.MustCompile(`\.(type=\[?"?(string|number|integer|boolean|array|object|null)[a-z",\]]{0,40}|` +
		`required=\[[\w",]{0,200}\]|additionalProperties=(true|false)|(min|max)\w+=[\d.-]+|` +
		`\$schema=https?://json-schema\.org/[\w/-]+#?|taskSupport=(forbidden|optional|required))$`)
	fieldName = regexp.MustCompile(`^(argument|output) [^.]+`)
)

// describeAddition describes a value that was not there. If it is only structure, only a new field's name matters.
func describeAddition(before part, path, value string) string {
	if !structural.MatchString(path + "=" + value) {
		return shortPath(path) + "=" + safetext.Clip(value, 200)
	}
	field := path[:strings.LastIndexByte(path, '.')]
	if before.hasField(field) || !fieldName.MatchString(shortPath(field)) {
		return "more types and bounds"
	}
	return strings.TrimSuffix(shortPath(field), ".items")
}

func (p part) hasField(field string) bool {
	for path := range p {
		if strings.HasPrefix(path, field+".") {
			return true
		}
	}
	return false
}
