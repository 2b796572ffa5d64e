package npmfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

type bunEntry struct {
	Locked
	dependencyLists
}

// bunEntries are by the names that lead to each, such as parent/@acme/lib.
type bunEntries map[string]bunEntry

func parseBunLock(text []byte) (Lock, error) {
	var file struct {
		Workspaces map[string]struct {
			Name string
			dependencyLists
		}
		Packages            map[string][]json.RawMessage
		PatchedDependencies map[string]any
	}
	if err := textfile.DecodeJSON(text, &file); err != nil {
		return Lock{}, err
	}
	entries := bunEntries{}
	for key, fields := range file.Packages {
		entry, err := parseBunEntry(fields)
		if err != nil {
			return Lock{}, fmt.Errorf("the entry %q: %w", key, err)
		}
		entries[key] = entry
	}
	lock := Lock{Patches: len(file.PatchedDependencies) > 0, direct: map[string]map[string]string{}}
	for dir, workspace := range file.Workspaces {
		key := workspace.Name
		if dir == "" {
			key = ""
		}
		lock.direct[path.Clean(dir)] = entries.resolve(key, workspace.names())
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		locked := entries[key].Locked
		locked.Dependencies = entries.resolve(key, entries[key].names())
		if locked.Source.Location != "root:" {
			lock.Packages = append(lock.Packages, locked)
		}
	}
	return lock, nil
}

// parseBunEntry reads ["lib@1.2.3", TARBALL, {DEPENDENCIES}, INTEGRITY], or ["lib@SOURCE", {DEPENDENCIES}, …].
func parseBunEntry(fields []json.RawMessage) (bunEntry, error) {
	var entry bunEntry
	var id, tarball string
	if err := decodeEach(fields, &id); err != nil {
		return bunEntry{}, err
	}
	name, source := splitName(id)
	entry.Name = name
	if !exactVersion.MatchString(source) {
		entry.Source = ParseSpec(source)
		return entry, decodeEach(fields, &id, &entry.dependencyLists)
	}
	err := decodeEach(fields, &id, &tarball, &entry.dependencyLists, &entry.Integrity)
	entry.Version = source
	entry.Source = ParseSpec(tarball)
	return entry, err
}

// decodeEach decodes as many fields as there are, and as there are targets.
func decodeEach(fields []json.RawMessage, targets ...any) error {
	for i := range min(len(fields), len(targets)) {
		if err := json.Unmarshal(fields[i], targets[i]); err != nil {
			return err
		}
	}
	return nil
}

// resolve returns what some names are locked to for the package at key.
func (b bunEntries) resolve(key string, names []string) map[string]string {
	exact := map[string]string{}
	parents := yarnStep.FindAllString(key, -1)
	for _, name := range names {
		for depth := range len(parents) + 1 { // the deepest is found last
			if entry, isLocked := b[strings.Join(append(parents[:depth:depth], name), "/")]; isLocked {
				exact[name] = entry.exactAs(name)
			}
		}
	}
	return exact
}
