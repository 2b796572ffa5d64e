package npmfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// pnpmLists are the dependencies of a folder or a package. Each is a reference, or a map with one as its "version".
type pnpmLists struct {
	Dependencies map[string]any
	Optional     map[string]any `yaml:"optionalDependencies"`
	Dev          map[string]any `yaml:"devDependencies"`
}

type pnpmPackage struct {
	Lists         pnpmLists `yaml:",inline"` // from lockfileVersion 9 on, these are in the snapshots
	Name, Version string
	Resolution    struct{ Integrity, Tarball, Directory, Repo, Commit string }
}

type pnpmFile struct {
	Root      pnpmLists `yaml:",inline"` // in an old lock file of a project with no workspace
	Importers map[string]pnpmLists
	Packages  map[string]pnpmPackage
	Snapshots map[string]pnpmLists
	Patched   map[string]any `yaml:"patchedDependencies"`
}

var (
	// pnpmKey captures the name and version of @acme/lib@1.2.3(peer@4.0.0). Older files write /lib/1.2.3_peer@4.0.0,
	// and may put a registry's host first.
	pnpmKey = regexp.MustCompile(`^(?:[^/@]*/)??((?:@[\w.~-]+/)?[\w.~-]+)[@/]` + pnpmVersion)
	// pnpmReference captures the version of 1.2.3(peer@4.0.0).
	pnpmReference = regexp.MustCompile(`^` + pnpmVersion)
)

const pnpmVersion = `(\d+\.\d+\.\d+[A-Za-z\d.+-]*)(?:[(_].*)?$`

func parsePnpmLock(text []byte) (Lock, error) {
	file, err := lastPnpmDocument(text)
	if err != nil {
		return Lock{}, err
	}
	lock := Lock{Patches: len(file.Patched) > 0, direct: map[string]map[string]string{".": file.Root.exact()}}
	for dir, lists := range file.Importers {
		lock.direct[dir] = lists.exact()
	}
	snapshots := map[string]pnpmLists{}
	for _, key := range slices.Sorted(maps.Keys(file.Snapshots)) {
		withoutPeers, _, _ := strings.Cut(key, "(")
		snapshots[withoutPeers] = file.Snapshots[key]
	}
	for _, key := range slices.Sorted(maps.Keys(file.Packages)) {
		locked := file.Packages[key].locked(key)
		maps.Copy(locked.Dependencies, snapshots[key].exact())
		lock.Packages = append(lock.Packages, locked)
	}
	return lock, nil
}

// lastPnpmDocument decodes the project's lock. A document before it locks pnpm itself.
func lastPnpmDocument(text []byte) (pnpmFile, error) {
	var last pnpmFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var file pnpmFile
		err := decoder.Decode(&file)
		if errors.Is(err, io.EOF) {
			return last, nil
		}
		if err != nil {
			return pnpmFile{}, err
		}
		last = file
	}
}

func (p pnpmPackage) locked(key string) Locked {
	resolution := p.Resolution
	name, _ := splitName(key)
	version := p.Version
	if match := pnpmKey.FindStringSubmatch(key); match != nil {
		name = match[1]
		version = match[2]
	}
	source := ParseSpec(resolution.Tarball)
	if resolution.Repo != "" {
		source = ParseSpec("git+" + strings.TrimPrefix(resolution.Repo, "git+") + "#" + resolution.Commit)
		if scpLike.MatchString(resolution.Repo) {
			source = ParseSpec(resolution.Repo + "#" + resolution.Commit)
		}
	}
	if resolution.Directory != "" {
		source = ParseSpec("file:" + resolution.Directory)
	}
	return Locked{
		Name:         cmp.Or(p.Name, name),
		Version:      version,
		Integrity:    resolution.Integrity,
		Source:       source,
		Dependencies: p.Lists.exact(),
	}
}

// exact returns the exact specification of each dependency.
func (l pnpmLists) exact() map[string]string {
	exact := map[string]string{}
	for _, list := range []map[string]any{l.Dev, l.Optional, l.Dependencies} {
		for name, value := range list {
			if described, isMap := value.(map[string]any); isMap {
				value = described["version"]
			}
			reference, _ := value.(string)
			exact[name] = ""
			if match := pnpmReference.FindStringSubmatch(reference); match != nil {
				exact[name] = match[1]
			} else if match := pnpmKey.FindStringSubmatch(reference); match != nil {
				exact[name] = Locked{Name: match[1], Version: match[2]}.exactAs(name)
			}
		}
	}
	return exact
}
