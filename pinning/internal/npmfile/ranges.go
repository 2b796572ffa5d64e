package npmfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Allows reports whether a range admits a version. A tag, *, and a version that is missing admit or fit anything.
func Allows(versions, version string) bool {
	constraint, err := semver.NewConstraint(versions)
	if err != nil || strings.TrimSpace(versions) == "*" {
		return true
	}
	parsed, err := semver.NewVersion(version)
	return err != nil || constraint.Check(parsed)
}

// fits reports whether the exact specification locked is one that s asks for, under the given name.
func (s Spec) fits(name string, locked Spec) bool {
	return s.Kind == Registry && s.RealName(name) == locked.RealName(name) && Allows(s.Range, locked.Range)
}

// RealName returns the package that the entry of a name asks for.
func (s Spec) RealName(name string) string {
	if s.Alias != "" {
		return s.Alias
	}
	return name
}

var versionInRange = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// overlap reports whether two ranges admit a version in common. If they do, the lowest such version is one that
// they name, or the next after it.
func overlap(a, b string) bool {
	candidates := []semver.Version{*semver.New(0, 0, 0, "", "")}
	for _, text := range versionInRange.FindAllString(a+" "+b, -1) {
		if bound, err := semver.NewVersion(text); err == nil {
			candidates = append(candidates, *bound, bound.IncPatch(), bound.IncMinor(), bound.IncMajor())
		}
	}
	return slices.ContainsFunc(candidates, func(version semver.Version) bool {
		return Allows(a, version.String()) && Allows(b, version.String())
	})
}
