package changes

import (
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

// codeChanges returns the new install scripts, and the addresses that the code newly names.
func codeChanges(old, now reports.Contents) []reports.Change {
	var changes []reports.Change
	for _, script := range notIn(now.Scripts, old.Scripts) {
		changes = append(changes, risky("script", "has a new install script: %s", script))
	}
	return append(changes, riskyList("address", "its code now names", notIn(now.Destinations, old.Destinations))...)
}

func dependencyChanges(old, now *reports.Report) []reports.Change {
	before := versionsByName(old.Contents.Dependencies)
	after := versionsByName(now.Contents.Dependencies)
	var added, moved []string
	for _, name := range sortedKeys(after) {
		newVersions := strings.Join(notIn(after[name], before[name]), " and ")
		isTheServer := strings.HasSuffix(now.Source, ":"+name)
		switch {
		case before[name] == nil:
			added = append(added, name+" "+newVersions)
		case newVersions != "" && !isTheServer:
			moved = append(moved, name+" "+strings.Join(before[name], " and ")+" -> "+newVersions)
		}
	}
	replaced := replacedReleases(old.Contents.Dependencies, now.Contents.Dependencies)
	return slices.Concat(
		riskyList("dependency", "the same version has other bytes:", replaced),
		harmlessList("dependency", "added", added),
		harmlessList("dependency", "moved", moved),
		harmlessList("dependency", "removed", keysNotIn(before, after)),
	)
}

func versionsByName(packages []reports.Package) map[string][]string {
	versions := map[string][]string{}
	for _, p := range packages {
		versions[p.Name] = append(versions[p.Name], p.Version)
	}
	return versions
}

// replacedReleases returns, as "NAME VERSION", the releases whose hash has changed. No honest registry does that.
func replacedReleases(old, now []reports.Package) []string {
	return editedKeys(hashesByRelease(old), hashesByRelease(now))
}

func hashesByRelease(packages []reports.Package) map[string]string {
	hashes := map[string]string{}
	for _, p := range packages {
		hashes[p.Name+" "+p.Version] = p.Hash
	}
	return hashes
}

// editedKeys returns the keys that have another value now than before, sorted.
func editedKeys(before, after map[string]string) []string {
	var edited []string
	for _, key := range sortedKeys(after) {
		if old, existed := before[key]; existed && old != after[key] {
			edited = append(edited, key)
		}
	}
	return edited
}

// fileChanges compares the server's own files and its runtime. If neither they nor the dependencies explain why
// the image differs, it says that it does.
func fileChanges(old, now *reports.Report, dependenciesChanged bool) []reports.Change {
	before := old.Contents
	after := now.Contents
	changes := slices.Concat(
		harmlessList("file", "edited", editedKeys(before.Files, after.Files)),
		harmlessList("file", "added", keysNotIn(after.Files, before.Files)),
		harmlessList("file", "removed", keysNotIn(before.Files, after.Files)),
	)
	if before.Runtime != after.Runtime {
		changes = append(changes, harmless("runtime", "runs on %s, not %s", after.Runtime, before.Runtime))
	}
	if len(changes) == 0 && !dependenciesChanged && old.Digests.Image != now.Digests.Image {
		changes = append(changes, harmless("file", "the image has other bytes"))
	}
	return changes
}
