package pyproject

import (
	"regexp"
	"slices"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"
)

// maxMarkerLength bounds a marker, and with it how deep its brackets can nest.
const maxMarkerLength = 64 << 10

var (
	// markerToken matches a quoted text, a word, an operator, or any other one character.
	markerToken = regexp.MustCompile(`'[^']*'|"[^"]*"|[\w.]+|[<>=!~]+|\S`)
	// extraInMarker matches `extra == "cli"`, and captures the name.
	extraInMarker = regexp.MustCompile(`\bextra\s*==\s*['"]([^'"]+)['"]`)
)

// Environment is what a marker is judged by: CPython on Linux.
type Environment struct {
	Python  string   // such as 3.12.4
	Machine string   // such as x86_64
	Extras  []string // by normal name
}

// Holds reports whether a marker such as `sys_platform == "linux"` is true. An empty one is, and so is one that
// cannot be judged: a source that may apply must not be passed over for the index.
func (e Environment) Holds(marker string) bool {
	if marker == "" || len(marker) > maxMarkerLength {
		return true
	}
	reader := markerReader{environment: e, tokens: markerToken.FindAllString(marker, -1)}
	holds := reader.anyOf()
	return holds || reader.failed || len(reader.tokens) > 0
}

// variable returns the value of a marker's variable.
func (e Environment) variable(name string) (value string, known bool) {
	switch name {
	case "sys_platform":
		return "linux", true
	case "platform_system":
		return "Linux", true
	case "os_name":
		return "posix", true
	case "implementation_name":
		return "cpython", true
	case "platform_python_implementation":
		return "CPython", true
	case "platform_machine":
		return e.Machine, true
	case "python_full_version", "implementation_version":
		return e.Python, true
	case "python_version":
		parts := strings.Split(e.Python, ".")
		return strings.Join(parts[:min(2, len(parts))], "."), true
	}
	return "", false
}

// markerReader judges a marker as it reads it.
type markerReader struct {
	environment Environment
	tokens      []string
	failed      bool
}

func (r *markerReader) next() string {
	if len(r.tokens) == 0 {
		r.failed = true
		return ""
	}
	token := r.tokens[0]
	r.tokens = r.tokens[1:]
	return token
}

// skip passes over the next token if it is the one given, and reports whether it was.
func (r *markerReader) skip(token string) bool {
	if len(r.tokens) == 0 || r.tokens[0] != token {
		return false
	}
	r.next()
	return true
}

// anyOf reads "A or B or C".
func (r *markerReader) anyOf() bool {
	holds := r.allOf()
	for r.skip("or") {
		holds = r.allOf() || holds
	}
	return holds
}

// allOf reads "A and B and C".
func (r *markerReader) allOf() bool {
	holds := r.comparison()
	for r.skip("and") {
		holds = r.comparison() && holds
	}
	return holds
}

// comparison reads "A == B", or a marker in brackets.
func (r *markerReader) comparison() bool {
	if r.skip("(") {
		holds := r.anyOf()
		if !r.skip(")") {
			r.failed = true
		}
		return holds
	}
	left := r.next()
	operator := r.next()
	if operator == "not" && r.skip("in") {
		operator = "not in"
	}
	right := r.next()
	if left == "extra" {
		isInstalled := slices.Contains(r.environment.Extras, NormalName(r.value(right)))
		return isInstalled == (operator == "==")
	}
	return r.compare(r.value(left), operator, r.value(right))
}

// value returns what a quoted text or a variable stands for.
func (r *markerReader) value(token string) string {
	if len(token) >= 2 && strings.ContainsAny(token[:1], `'"`) {
		return token[1 : len(token)-1]
	}
	value, known := r.environment.variable(token)
	if !known {
		r.failed = true
	}
	return value
}

// compare takes its operands for versions if they can be, and otherwise for text.
func (r *markerReader) compare(left, operator, right string) bool {
	version, versionErr := pep440.Parse(left)
	specifier, specifierErr := pep440.NewSpecifiers(operator + right)
	switch {
	case operator == "in":
		return strings.Contains(right, left)
	case operator == "not in":
		return !strings.Contains(right, left)
	case versionErr == nil && specifierErr == nil:
		return specifier.Check(version)
	case operator == "==":
		return left == right
	case operator == "!=":
		return left != right
	}
	r.failed = true
	return false
}

// joinMarkers joins the markers that are not empty with "and" or "or".
func joinMarkers(operator string, markers ...string) string {
	markers = slices.DeleteFunc(slices.Clone(markers), func(marker string) bool { return marker == "" })
	if len(markers) <= 1 {
		return strings.Join(markers, "")
	}
	return "(" + strings.Join(markers, ") "+operator+" (") + ")"
}

// ExtrasIn returns the extras that a marker names.
func ExtrasIn(marker string) []string {
	var extras []string
	for _, match := range extraInMarker.FindAllStringSubmatch(marker, -1) {
		extras = append(extras, match[1])
	}
	return extras
}
