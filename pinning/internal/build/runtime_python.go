package build

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
)

var errWrongPython = errors.New("this server needs another version of Python")

// onPython chooses a Python that some specifiers, such as >=3.12, allow.
func (j *Job) onPython(ctx context.Context, specifiers string) (builder, error) {
	return j.on(ctx, pythonNeed(specifiers))
}

func pythonNeed(specifiers string) need {
	return need{
		name:     runtimes.Python,
		versions: specifiers,
		statedIn: "its requires-python",
		allows:   func(version string) bool { return pyproject.Satisfies(version, specifiers) },
	}
}

// resolveOnSuitablePython resolves a project on a Python that it allows. If one of its dependencies refuses that
// one, it tries once more on one that the dependency allows too.
func (j *Job) resolveOnSuitablePython(ctx context.Context, project pythonProject) (builder, resolution, error) {
	first, err := j.onPython(ctx, project.RequiresPython)
	if err != nil {
		return builder{}, resolution{}, err
	}
	resolved, failure := first.resolveProject(ctx, project)
	wanted := pythonsWanted(failureOutput(failure))
	if len(wanted) == 0 {
		return first, resolved, failure
	}
	n := pythonNeed(project.RequiresPython)
	n.versions = wanted[len(wanted)-1]
	n.statedIn = "a dependency"
	n.allows = func(version string) bool {
		return pyproject.Satisfies(version, project.RequiresPython) && pyproject.Satisfies(version, n.versions)
	}
	second, err := j.on(ctx, n)
	if err != nil {
		return builder{}, resolution{}, errors.Join(failure, err)
	}
	if second.runtime.Version == first.runtime.Version {
		return builder{}, resolution{}, failure
	}
	resolved, err = second.resolveProject(ctx, project)
	return second, resolved, err
}

// pipOnWrongPython matches "requires a different Python: 3.9.2 not in '>=3.10'" and "2.0 Requires-Python >=3.10;".
var pipOnWrongPython = regexp.MustCompile(`(?:different Python: \S+ not in '|Requires-Python )([<>=!~][<>=!~\d.*, ]+)`)

// pythonsWanted returns the specifiers for which pip's output says that it passed over a release, oldest first.
func pythonsWanted(output string) []string {
	var wanted []string
	for _, match := range pipOnWrongPython.FindAllStringSubmatch(output, -1) {
		wanted = append(wanted, strings.Trim(match[1], ", "))
	}
	return wanted
}

// chooseRelease returns the release of a PyPI package that a version stands for: the locked one, or else the newest
// that fits. Left to itself, pip would go back to an older one that suits its Python, and not say so.
func (j *Job) chooseRelease(ctx context.Context, name, version string) (proxy.Release, error) {
	distribution, _, _ := strings.Cut(name, "[")
	distribution = normalName(distribution)
	version = strings.TrimPrefix(version, "latest")
	for _, pin := range j.Pins {
		if normalName(pin.Name) == distribution && pyproject.Satisfies(pin.Version, exactly(version)) {
			version = pin.Version
		}
	}
	index, err := proxy.NewPyPI()
	if err != nil {
		return proxy.Release{}, err
	}
	releases, err := index.Releases(ctx, distribution)
	if err != nil {
		return proxy.Release{}, fmt.Errorf("the registry could not be reached: %s\n"+
			"  next: check the network and the host's mirror, proxy and CA settings", safetext.Line(err.Error()))
	}
	found := slices.IndexFunc(releases, func(r proxy.Release) bool {
		return pyproject.Satisfies(r.Version, exactly(version))
	})
	if found < 0 {
		return proxy.Release{Version: version}, nil // pip says better what is wrong
	}
	return releases[found], nil
}

// exactly returns the specifier for a version, or none if that is empty.
func exactly(version string) string {
	if version == "" {
		return ""
	}
	return "==" + version
}
