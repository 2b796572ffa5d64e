package build

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"
)

var (
	nameSeparators = regexp.MustCompile(`[-_.]+`)
	// requirementName matches the name at the start of a requirement.
	requirementName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	// plainRequirement matches `mcp[cli] >=1.2,<2 ; python_version >= "3.10"`: a name, extras, versions and
	// environment markers. It admits no URL, path or option: those would make pip run code.
	plainRequirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*\s*` +
		`(\[[\w\s,.-]*\])?\s*` +
		`(\(?\s*[<>=!~][\w\s<>=!~,.*+-]*\)?)?\s*` +
		`(;[\w\s<>=!~.,'"()*+-]*)?$`)
	// archiveName matches notes-1.0.tar.gz, which looks like a name, but which pip takes for a file.
	archiveName = regexp.MustCompile(`(?i)^[^<>=;]*\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)\s*($|[\[;])`)
)

// normalName returns the one spelling by which an index knows a name: notes-mcp for Notes_.MCP.
func normalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}

// checkRequirements refuses any requirement that is not for a package of the index.
func checkRequirements(requirements []string) error {
	for _, requirement := range requirements {
		if !plainRequirement.MatchString(requirement) || archiveName.MatchString(requirement) {
			return fmt.Errorf("the requirement %q is not a package of the index\n"+
				"  next: name a released package, not a URL or a path", requirement)
		}
	}
	return nil
}

// satisfies reports whether a version meets specifiers such as ">=1.2,<2". What it cannot parse, it leaves for pip
// to judge.
func satisfies(version, specifiers string) bool {
	parsed, versionErr := pep440.Parse(version)
	wanted, specifiersErr := pep440.NewSpecifiers(specifiers)
	if specifiers == "" || versionErr != nil || specifiersErr != nil {
		return true
	}
	return wanted.Check(parsed)
}

// compareVersions orders two versions as pip does, or as text if it cannot parse them.
func compareVersions(a, b string) int {
	first, firstErr := pep440.Parse(a)
	second, secondErr := pep440.Parse(b)
	if firstErr != nil || secondErr != nil {
		return strings.Compare(a, b)
	}
	return first.Compare(second)
}

// pythonLock is what a submission has locked, by normal name.
type pythonLock map[string]lockedPackage

// lockedPackage lists the versions and the SHA-256 hashes that a package may have. An empty list allows any.
type lockedPackage struct{ versions, hashes []string }

func (l pythonLock) addVersion(name, version string) {
	entry := l[normalName(name)]
	entry.versions = append(entry.versions, version)
	l[normalName(name)] = entry
}

func (l pythonLock) addHash(name, hash string) {
	entry := l[normalName(name)]
	entry.hashes = append(entry.hashes, hash)
	l[normalName(name)] = entry
}

// constraints returns the lines that hold pip to the locked versions. Where a lock has several for one
// package, the choice is pip's and the hashes bound it.
func (l pythonLock) constraints() []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		versions := l[name].versions
		if len(versions) == 1 {
			lines = append(lines, name+"=="+versions[0])
		} else if len(versions) > 1 {
			lines = append(lines, name+"<="+slices.MaxFunc(versions, compareVersions))
		}
	}
	return lines
}

func (l pythonLock) allowsVersion(name, version string) bool {
	allowed := l[name].versions
	return len(allowed) == 0 || slices.Contains(allowed, version)
}

func (l pythonLock) checkHash(name, hash string) error {
	if allowed := l[name].hashes; len(allowed) > 0 && !slices.Contains(allowed, hash) {
		return fmt.Errorf("%s from the index has a hash that the lock file does not list\n"+
			"  next: find out which of the two was changed", name)
	}
	return nil
}
