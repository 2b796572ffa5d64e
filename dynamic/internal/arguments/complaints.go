package arguments

import (
	"regexp"
	"slices"
	"sync"

	"vet.invalid/vet/dynamic/internal/complaints"
)

const maxComplaints = 20

// missingByName matches how pydantic, Python, JSON Schema validators and people name a missing argument.
var missingByName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)` +
		// city\n  Field required
		`^(\w+)\s+(?:Field|Missing) required` +
		// missing 1 required positional argument: 'city'
		`|missing (?:\d+ )?required (?:\w+ )?(?:argument|parameter|field|property)s?:? ['"]?(\w+)` +
		// 'city' is a required property
		`|['"](\w+)['"] is (?:a )?required`)
})

// LearnFromError adds to the schema what a tool's error says is missing, since some
// servers advertise less than they demand. It reports whether the schema changed.
func (t *Tool) LearnFromError(reply string) bool {
	if t.root == nil {
		t.root = node{}
	}
	changed := false
	for _, missing := range missingValues(complaints.Text(reply)) {
		if len(missing.Path) <= optionDepth && require(t.root, missing.Path, missing.Type) {
			changed = true
		}
	}
	return changed
}

// missingValues returns the complaints in an error that ask for a value to be there.
func missingValues(text string) []complaints.Complaint {
	found := slices.DeleteFunc(complaints.Parse(text), func(c complaints.Complaint) bool {
		return len(c.Path) == 0 || c.Type == complaints.Unknown
	})
	for _, match := range missingByName().FindAllStringSubmatch(text, maxComplaints) {
		name := match[1] + match[2] + match[3] // only one of them has matched
		found = append(found, complaints.Complaint{Path: []string{name}})
	}
	return found[:min(len(found), maxComplaints)]
}

// require makes a schema demand a value of some type at a path, and reports whether
// that changed it. What the schema already says of the value stands.
func require(schema node, path []string, valueType complaints.Type) bool {
	if len(path) == 0 {
		if len(schema) > 0 || valueType == complaints.Unknown || valueType == complaints.Null {
			return false
		}
		schema["type"] = string(valueType)
		return true
	}
	name := path[0]
	if complaints.IsIndex(name) {
		return require(schema.ensure("items"), path[1:], valueType)
	}
	newlyRequired := !slices.Contains(schema.list("required"), any(name))
	if newlyRequired {
		schema["required"] = append(schema.list("required"), name)
	}
	changedBelow := require(schema.ensure("properties").ensure(name), path[1:], valueType)
	return newlyRequired || changedBelow
}

// ensure returns the object under a key, having put an empty one there if need be.
func (n node) ensure(key string) node {
	if asNode(n[key]) == nil {
		n[key] = map[string]any{}
	}
	return asNode(n[key])
}
