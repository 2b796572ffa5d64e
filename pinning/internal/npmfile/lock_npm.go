package npmfile

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// dependencyLists are the dependencies of a package or a folder, as npm and Bun lock them.
type dependencyLists struct {
	Dependencies, OptionalDependencies, DevDependencies map[string]any
}

func (d dependencyLists) names() []string {
	names := slices.Collect(maps.Keys(d.Dependencies))
	names = slices.AppendSeq(names, maps.Keys(d.OptionalDependencies))
	return slices.AppendSeq(names, maps.Keys(d.DevDependencies))
}

type npmEntry struct {
	Name, Version, Integrity string
	Resolved                 any // some releases of npm wrote false
	Link                     bool
	dependencyLists
}

// oldNpmEntry is an entry of lockfileVersion 1, which nests as node_modules does.
type oldNpmEntry struct {
	Version, Integrity string
	Resolved           any
	Requires           map[string]any
	Dependencies       map[string]oldNpmEntry
}

func parseNpmLock(text []byte) (Lock, error) {
	var file struct {
		Packages     map[string]npmEntry
		Dependencies map[string]oldNpmEntry
	}
	if err := textfile.DecodeJSON(text, &file); err != nil {
		return Lock{}, err
	}
	entries := file.Packages
	if entries == nil {
		entries = map[string]npmEntry{}
		flatten(entries, "", file.Dependencies)
	}
	lock := Lock{direct: map[string]map[string]string{}}
	for _, dir := range slices.Sorted(maps.Keys(entries)) {
		dependencies := map[string]string{}
		for _, name := range entries[dir].names() {
			if found, isLocked := FindInstalled(entries, dir, name); isLocked {
				dependencies[name] = entries[found].locked(name).exactAs(name)
			}
		}
		name, isInstalled := NameInNodeModules(dir)
		if !isInstalled {
			lock.direct[path.Clean(dir)] = dependencies
			continue
		}
		locked := entries[dir].locked(name)
		locked.Dependencies = dependencies
		lock.Packages = append(lock.Packages, locked)
	}
	return lock, nil
}

func (e npmEntry) locked(name string) Locked {
	resolved, _ := e.Resolved.(string)
	if e.Link {
		resolved = "link:" + resolved
	}
	return Locked{Name: cmp.Or(e.Name, name), Version: e.Version, Integrity: e.Integrity, Source: ParseSpec(resolved)}
}

// flatten adds the entries of an old lock file that lie in dir.
func flatten(entries map[string]npmEntry, dir string, old map[string]oldNpmEntry) {
	for name, nested := range old {
		entry := npmEntry{Integrity: nested.Integrity, Resolved: nested.Resolved}
		entry.Dependencies = nested.Requires
		if spec := ParseSpec(nested.Version); spec.Kind == Registry {
			entry.Name = spec.Alias
			entry.Version = spec.Range
		} else {
			entry.Resolved = nested.Version
		}
		installed := path.Join(dir, "node_modules", name)
		entries[installed] = entry
		flatten(entries, installed, nested.Dependencies)
	}
}

// FindInstalled returns the key of a package-lock.json at which Node finds a name from the folder dir.
func FindInstalled[Entry any](entries map[string]Entry, dir, name string) (key string, found bool) {
	for dir = path.Clean(dir); ; dir = path.Dir(dir) {
		key = path.Join(dir, "node_modules", name)
		if _, found = entries[key]; found || dir == path.Dir(dir) {
			return key, found
		}
	}
}

// NameInNodeModules returns @acme/b for node_modules/a/node_modules/@acme/b.
func NameInNodeModules(dir string) (name string, found bool) {
	const folder = "node_modules/"
	at := strings.LastIndex(dir, folder)
	if at < 0 {
		return "", false
	}
	return dir[at+len(folder):], true
}
