package npmfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Override replaces what packages ask for of one dependency.
type Override struct {
	Name string
	Spec Spec

	versions               string // only where what is asked for overlaps these
	parent, parentVersions string // only where this package asks
}

// Overrides are in order of precedence.
type Overrides []Override

var (
	// pnpmParent finds the > of parent@1>child, and not that of child@>1.
	pnpmParent = regexp.MustCompile(`[^ |@]>`)
	// yarnStep matches each package of a path such as **/@acme/parent/child@^1.
	yarnStep = regexp.MustCompile(`(?:@[^/]+/)?[^/]+`)
)

// ParseOverrides reads pnpm's overrides or Yarn's resolutions. Their keys are such as lib, lib@<2, parent@1>lib and
// parent/lib.
func ParseOverrides(entries map[string]string) Overrides {
	var overrides Overrides
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		override := Override{Spec: ParseSpec(entries[key])}
		parent, child := splitOverrideKey(key)
		override.Name, override.versions = splitName(child)
		override.parent, override.parentVersions = splitName(parent)
		overrides = append(overrides, override)
	}
	slices.SortStableFunc(overrides, func(a, b Override) int { // the narrowest first
		return cmp.Or(cmp.Compare(b.parent, a.parent), cmp.Compare(b.versions, a.versions))
	})
	return overrides
}

func splitOverrideKey(key string) (parent, child string) {
	if at := pnpmParent.FindStringIndex(key); at != nil {
		return key[:at[1]-1], key[at[1]:]
	}
	steps := append([]string{"", ""}, yarnStep.FindAllString(key, -1)...)
	parent = steps[len(steps)-2]
	if parent == "**" {
		parent = ""
	}
	return parent, steps[len(steps)-1]
}

// For returns what takes the place of a dependency of the package parent, or else the dependency's own spec.
func (o Overrides) For(parent, parentVersion, name string, spec Spec) Spec {
	for _, override := range o {
		isParent := override.parent == parent && Allows(ParseSpec(override.parentVersions).Range, parentVersion)
		if override.Name != name || override.parent != "" && !isParent {
			continue
		}
		if override.versions == "" || spec.Kind == Registry && overlap(ParseSpec(override.versions).Range, spec.Range) {
			return override.Spec
		}
	}
	return spec
}

// Choose returns what to install for a dependency that was asked for, is overridden (or else asked again), and is
// locked to an exact specification (or to ""). The lock counts only while it fits one of the two.
func Choose(name string, asked, overridden Spec, locked string) Spec {
	exact := ParseSpec(locked)
	if locked != "" && overridden.Kind == Registry && (asked.fits(name, exact) || overridden.fits(name, exact)) {
		return exact
	}
	return overridden
}

// OverriddenName returns the package that a key of npm's own overrides names. The key "." stands for its parent.
func OverriddenName(key, parent string) string {
	if key == "." {
		return parent
	}
	name, _ := splitName(strings.TrimSpace(key))
	return name
}
