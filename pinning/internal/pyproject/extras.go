package pyproject

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

// developerWords name the extras that only a package's own authors need.
const developerWords = "dev develop development test tests testing lint doc docs typing types"

var (
	// missingModule captures the top module in "No module named 'yaml.parser'".
	missingModule = regexp.MustCompile(`No module named '(\w+)`)
	// withExtras captures the name and the extras in notes-mcp[cli,pdf].
	withExtras = regexp.MustCompile(`([A-Za-z0-9][\w.-]*)\[([\w., -]+)\]`)
)

// ExtrasFor returns the extras that an installed package most likely lacks, going by what it printed when it failed.
// Those that it names itself count first, then one that has the module which is missing, then those of its README.
func (m Metadata) ExtrasFor(output string) []string {
	if named := m.extrasNamedIn(output); len(named) > 0 {
		return named
	}
	match := missingModule.FindStringSubmatch(output)
	if match == nil {
		return nil
	}
	if extra := m.smallestExtraWith(NormalName(match[1])); extra != "" {
		return []string{extra}
	}
	_, readme := m.split()
	return m.extrasNamedIn(readme)
}

// extrasNamedIn returns the extras with which a text first names the package, as in "pip install notes[cli]".
func (m Metadata) extrasNamedIn(text string) []string {
	name := NormalName(strings.Join(m.Values("Name"), ""))
	offered := m.requirementsByExtra()
	for _, match := range withExtras.FindAllStringSubmatch(text, -1) {
		if NormalName(match[1]) != name {
			continue
		}
		var extras []string
		for written := range strings.SplitSeq(match[2], ",") {
			if extra := NormalName(strings.TrimSpace(written)); len(offered[extra]) > 0 {
				extras = append(extras, extra)
			}
		}
		if len(extras) > 0 {
			return extras
		}
	}
	return nil
}

// smallestExtraWith returns the extra with the fewest packages among those that seem to have a module, or nothing.
func (m Metadata) smallestExtraWith(module string) string {
	hasModule := func(name string) bool {
		return name == module || name == "py"+module || slices.Contains(strings.Split(name, "-"), module)
	}
	offered := m.requirementsByExtra()
	extras := slices.DeleteFunc(sortedKeys(offered), func(extra string) bool {
		return !slices.ContainsFunc(offered[extra], hasModule)
	})
	if len(extras) == 0 {
		return ""
	}
	return slices.MinFunc(extras, func(a, b string) int { return cmp.Compare(len(offered[a]), len(offered[b])) })
}

// requirementsByExtra returns the names of the packages that each extra adds, without the extras for developers.
func (m Metadata) requirementsByExtra() map[string][]string {
	offered := map[string][]string{}
	for _, requirement := range m.Requirements() {
		for _, extra := range ExtrasIn(requirement.Marker) {
			if !words.Any(words.Split(extra), developerWords) {
				offered[NormalName(extra)] = append(offered[NormalName(extra)], requirement.Name)
			}
		}
	}
	return offered
}
