package packagequery

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
	pep440 "github.com/aquasecurity/go-pep440-version"
)

var (
	// term matches "1.0 - 2.0", or a version with its operator if it has one.
	term = regexp.MustCompile(`[^\s,|]+\s+-\s+[^\s,|]+|(?:[<>=!~^]+\s*)?[^\s,|<>=]+|[<>=]+`)
	// tightRange matches "4.0.0-4.7.0", which could also be one version.
	tightRange = regexp.MustCompile(`^(v?\d+(?:\.\d+)+)-(v?\d+(?:\.\d+)+)$`)
	// oneVersion matches a version of any scheme, such as Debian's 1:3.0.11-1~deb12u2.
	oneVersion = regexp.MustCompile(`^v?\d[\w.:+~!-]*$`)
)

// alternatives splits a list of versions and ranges into those of which any one is enough.
// npm and pip take a comma or a space to mean "and". An advisory means "or" by it, except between two bounds.
func alternatives(versions string) []string {
	var all []string
	for part := range strings.SplitSeq(versions, "||") {
		var open []string // the terms of one range
		for _, next := range term.FindAllString(part, -1) {
			next = strings.TrimSpace(next)
			if ends := tightRange.FindStringSubmatch(next); ends != nil {
				all = append(all, ends[1]+" - "+ends[2])
			}
			if len(open) > 0 && !narrows(open, next) {
				all = append(all, strings.Join(open, ", "))
				open = nil
			}
			open = append(open, next)
		}
		all = append(all, strings.Join(open, ", "))
	}
	return all
}

// narrows reports whether a term belongs to the range before it: it leaves out a version, or is the other bound.
func narrows(open []string, next string) bool {
	if strings.HasPrefix(next, "!") {
		return true
	}
	if len(open) > 1 {
		return false
	}
	first := open[0]
	if strings.HasPrefix(first, ">") && strings.HasPrefix(next, "<") {
		return !isAbove(first, next)
	}
	return strings.HasPrefix(first, "<") && strings.HasPrefix(next, ">") && isAbove(first, next)
}

// isAbove reports whether one bound's version is higher than another's. It is false if they cannot be compared.
func isAbove(bound, other string) bool {
	version, err := semver.NewVersion(strings.TrimLeft(bound, "<>= "))
	if err != nil {
		return false
	}
	otherVersion, err := semver.NewVersion(strings.TrimLeft(other, "<>= "))
	return err == nil && version.GreaterThan(otherVersion)
}

// versionRange is one version or range, as each scheme that can read it does.
type versionRange struct {
	text     string
	asSemver *semver.Constraints
	asPEP440 *pep440.Specifiers
}

func parseRange(text string) (r versionRange, isReadable bool) {
	r.text = text
	if constraints, err := semver.NewConstraint(text); err == nil {
		constraints.IncludePrerelease = true
		r.asSemver = constraints
	}
	if specifiers, err := pep440.NewSpecifiers(text, pep440.WithPreRelease(true)); err == nil {
		r.asPEP440 = &specifiers
	}
	return r, r.asSemver != nil || r.asPEP440 != nil || oneVersion.MatchString(text)
}

func (r versionRange) admits(version string) bool {
	if version == r.text || isBuildOf(version, r.text) {
		return true
	}
	if parsed, err := semver.NewVersion(version); err == nil && r.asSemver != nil {
		return r.asSemver.Check(parsed)
	}
	if parsed, err := pep440.Parse(version); err == nil && r.asPEP440 != nil {
		return r.asPEP440.Check(parsed)
	}
	areTwoVersions := oneVersion.MatchString(r.text) && oneVersion.MatchString(version)
	return !areTwoVersions
}

// isBuildOf reports whether a distribution's version, such as 1:3.0.11-1~deb12u2, is of a release, such as 3.0.11.
func isBuildOf(version, release string) bool {
	if _, withoutEpoch, hasEpoch := strings.Cut(version, ":"); hasEpoch {
		version = withoutEpoch
	}
	rest, isPrefixed := strings.CutPrefix(version, release)
	return isPrefixed && (rest == "" || strings.ContainsAny(rest[:1], "-+~."))
}
