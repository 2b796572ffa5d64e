package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// poetryRequirements rewrites [tool.poetry.dependencies] as requirements, without Python and the optional ones.
func poetryRequirements(dependencies map[string]any) []string {
	var requirements []string
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		if name == "python" {
			continue
		}
		switch dependency := dependencies[name].(type) {
		case string:
			requirements = append(requirements, name+poetrySpecifiers(dependency))
		case map[string]any:
			if dependency["optional"] != true {
				requirements = append(requirements, poetryTableRequirement(name, dependency))
			}
		default: // a list of alternatives, among which pip is left to choose
			requirements = append(requirements, name)
		}
	}
	return requirements
}

// poetryTableRequirement rewrites a dependency such as { version = "^1.2", extras = ["cli"] }.
func poetryTableRequirement(name string, table map[string]any) string {
	if extras, hasExtras := table["extras"].([]any); hasExtras {
		name += strings.ReplaceAll(fmt.Sprint(extras), " ", ",") // a slice prints as [a b]
	}
	constraint, hasVersion := table["version"].(string)
	if !hasVersion {
		return name + " @ a path or URL" // which checkRequirements refuses
	}
	return name + poetrySpecifiers(constraint)
}

// poetrySpecifiers rewrites a constraint of Poetry's for pip: 1.2.3 as ==1.2.3, ^1.2.3 as >=1.2.3,==1.*, and
// ~1.2.3 as >=1.2.3,==1.2.*.
func poetrySpecifiers(constraint string) string {
	if constraint == "" || constraint == "*" {
		return ""
	}
	operator := constraint[0]
	version := constraint[1:]
	parts := strings.Split(version, ".")
	var fixedParts int
	switch {
	case operator >= '0' && operator <= '9':
		return "==" + constraint
	case operator == '^':
		firstNonZero := slices.IndexFunc(parts, func(part string) bool { return part != "0" })
		fixedParts = max(1, firstNonZero+1)
	case operator == '~' && !strings.HasPrefix(constraint, "~="):
		fixedParts = min(2, len(parts))
	default:
		return constraint
	}
	return fmt.Sprintf(">=%s,==%s.*", version, strings.Join(parts[:fixedParts], "."))
}
