package arguments

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxComplaints = 20

// complaint is a validator's word that a value is missing. It has the fields of an issue in zod.
type complaint struct {
	Code     string
	Expected string // the type of the value, if the validator says
	Path     []any  // field names and indexes
}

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
	var decoded any = reply
	_ = json.Unmarshal([]byte(reply), &decoded) // a reply that is not JSON stays a string
	if t.root == nil {
		t.root = node{}
	}
	changed := false
	for _, c := range complaintsIn(decoded) {
		if len(c.Path) <= optionDepth && require(t.root, c.Path, c.Expected) {
			changed = true
		}
	}
	return changed
}

// complaintsIn searches the parts of a result or an error where a validator's words end up.
func complaintsIn(value any) []complaint {
	var found []complaint
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, complaintsIn(item)...)
		}
	case map[string]any:
		found = complaintsIn([]any{value["content"], value["text"], value["message"], value["data"], value["error"]})
	case string:
		found = zodComplaints(value)
		for _, match := range missingByName().FindAllStringSubmatch(value, maxComplaints) {
			name := match[1] + match[2] + match[3] // only one of them has matched
			found = append(found, complaint{Path: []any{name}})
		}
	}
	return found[:min(len(found), maxComplaints)]
}

// zodComplaints reads the issues that zod lists as JSON inside its message.
func zodComplaints(message string) []complaint {
	start := strings.Index(message, "[\n")
	if start < 0 {
		return nil
	}
	var issues []complaint
	_ = json.NewDecoder(strings.NewReader(message[start:])).Decode(&issues) // whatever could be read will do
	return slices.DeleteFunc(issues, func(issue complaint) bool { return issue.Code != "invalid_type" })
}

var learnableTypes = []string{"string", "number", "boolean", "array", "object"}

// require makes a schema demand a value of some type at a path, and reports whether
// that changed it. What the schema already says of the value stands.
func require(schema node, path []any, valueType string) bool {
	if len(path) == 0 {
		if len(schema) > 0 || !slices.Contains(learnableTypes, valueType) {
			return false
		}
		schema["type"] = valueType
		return true
	}
	name, isField := path[0].(string)
	if !isField {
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
