package build

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/proxy"
)

// onNode chooses the Node.js for the server whose files are in App.
func (j *Job) onNode(ctx context.Context) (builder, error) {
	member, _ := j.App.nodePackage(cmp.Or(j.Member, ".")) // the build tells of a file that cannot be read
	project, _ := j.App.nodePackage(".")
	return j.on(ctx, j.nodeNeed(cmp.Or(member.engines(), project.engines()), member.version))
}

// onNodeFor chooses the Node.js for a package of the registry. The version may be a tag or a range. Of a range it is
// the newest release that decides, since on an older Node.js npm would take an older release, and not say so.
func (j *Job) onNodeFor(ctx context.Context, name, version string) (builder, error) {
	registry, err := proxy.NewNpm()
	if err != nil {
		return builder{}, err
	}
	for _, pin := range j.Pins {
		if pin.Name == name && version == "" {
			version = pin.Version
		}
	}
	release, _ := registry.Release(ctx, name, cmp.Or(version, "latest")) // the install says better what is wrong
	return j.on(ctx, j.nodeNeed(release.Node, release.Version))
}

// nodeNeed returns the need of a release with some engines, or the one that a failed start has shown.
func (j *Job) nodeNeed(engines, release string) need {
	n := need{name: runtimes.Node, versions: engines, statedIn: "its package.json", isAdvice: true, release: release}
	if j.Runtimes.NodeRange != "" {
		n.versions = j.Runtimes.NodeRange
		n.statedIn = "it did not start on an older one, and its code"
	}
	n.allows = func(version string) bool { return inNodeRange(version, n.versions) && inNodeRange(version, engines) }
	return n
}

// engines returns the versions of Node.js that the package says it runs on.
func (p nodePackage) engines() string {
	var engines struct{ Node string }
	p.decodeField("engines", &engines)
	return engines.Node
}

// inNodeRange reports whether a version lies in a range of npm's. A range that cannot be read rules nothing out.
func inNodeRange(version, versions string) bool {
	wanted, rangeErr := semver.NewConstraint(versions)
	parsed, versionErr := semver.NewVersion(version)
	return rangeErr != nil || versionErr != nil || wanted.Check(parsed)
}

// NewerNodeRange returns the versions of Node.js on which a server that did not start on one might do so. It goes by
// what the server printed, and by the engines of the packages in App. It is empty if nothing blames that version.
func (a App) NewerNodeRange(version, output string) string {
	current, err := semver.NewVersion(version)
	if err != nil {
		return ""
	}
	var refusing []string
	for _, file := range a.glob("package.json", "node_modules/*/package.json", "node_modules/@*/*/package.json") {
		pkg, _ := a.nodePackage(path.Dir(file))
		if !inNodeRange(version, pkg.engines()) {
			refusing = append(refusing, pkg.engines())
		}
	}
	if len(refusing) == 0 && !runtimes.BlamesOldNode(output) {
		return ""
	}
	const linesAhead = 10
	for major := current.Major() + 1; major <= current.Major()+linesAhead; major++ {
		newest := fmt.Sprintf("%d.999.999", major)
		if !slices.ContainsFunc(refusing, func(engines string) bool { return !inNodeRange(newest, engines) }) {
			return fmt.Sprintf(">=%d", major)
		}
	}
	return ""
}
