package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"
	pep440 "github.com/aquasecurity/go-pep440-version"
)

// Release is one version of a package, and the versions of an interpreter that it says it runs on.
type Release struct{ Version, Node, Python string }

// npmReleases is the part of a package's metadata that tells its releases apart.
type npmReleases struct {
	Tags     map[string]string `json:"dist-tags"`
	Versions map[string]struct {
		Engines any // a list in some old packages
	}
}

// Release returns the release of a package that a tag, a version or a range stands for.
func (n *Npm) Release(ctx context.Context, name, wanted string) (Release, error) {
	response, err := n.Get(ctx, "/"+name, http.Header{"Accept": {npmShortMetadata}})
	if err != nil {
		return Release{}, err
	}
	defer response.Body.Close()
	var releases npmReleases
	if err := json.NewDecoder(io.LimitReader(response.Body, maxMetadataSize)).Decode(&releases); err != nil {
		return Release{}, fmt.Errorf("read the metadata of %s: %w", name, err)
	}
	version := releases.pick(wanted)
	engines, _ := releases.Versions[version].Engines.(map[string]any)
	node, _ := engines["node"].(string)
	return Release{Version: version, Node: node}, nil
}

// pick chooses as npm does: a tag's version, else the latest if it lies in the range, else the highest that does.
func (r npmReleases) pick(wanted string) string {
	inRange, err := semver.NewConstraint(wanted)
	if err != nil || r.Tags[wanted] != "" {
		return r.Tags[wanted]
	}
	var highest *semver.Version
	for text := range r.Versions {
		version, err := semver.NewVersion(text)
		if err != nil || !inRange.Check(version) {
			continue
		}
		if text == r.Tags["latest"] {
			return text
		}
		if highest == nil || version.GreaterThan(highest) {
			highest = version
		}
	}
	if highest == nil {
		return ""
	}
	return highest.Original()
}

// Releases returns a project's releases in the order in which pip prefers them: newest first, but a pre-release after
// every final one, and a yanked one last of all.
func (p *PyPI) Releases(ctx context.Context, project string) ([]Release, error) {
	files, err := p.List(ctx, project)
	return releasesOf(files), err
}

// versionInFilename matches notes-1.0-py3-none-any.whl and notes-mcp-1.0.tar.gz, and captures the version.
var versionInFilename = regexp.MustCompile(`^[^-]+-([^-]+)-.+\.whl$|^.+-([^-]+)\.(?:tar\.gz|zip)$`)

func releasesOf(files []Distribution) []Release {
	type ranked struct {
		Release
		parsed pep440.Version
		rank   int
	}
	var found []ranked
	for _, file := range files {
		match := versionInFilename.FindStringSubmatch(file.Filename)
		if match == nil {
			continue
		}
		release := Release{Version: cmp.Or(match[1], match[2]), Python: file.RequiresPython}
		if parsed, err := pep440.Parse(release.Version); err == nil {
			found = append(found, ranked{release, parsed, rankOf(file, parsed)})
		}
	}
	slices.SortStableFunc(found, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), b.parsed.Compare(a.parsed))
	})
	var releases []Release
	for _, r := range found {
		releases = append(releases, r.Release)
	}
	return slices.CompactFunc(releases, func(a, b Release) bool { return a.Version == b.Version })
}

func rankOf(file Distribution, version pep440.Version) int {
	switch {
	case file.Yanked != nil && file.Yanked != false:
		return 2
	case version.IsPreRelease():
		return 1
	}
	return 0
}
