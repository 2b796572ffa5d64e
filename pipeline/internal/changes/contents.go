package changes

import (
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

func (c *comparison) code() {
	old, now := c.old.Contents, c.now.Contents
	for _, script := range beyond(now.Scripts, old.Scripts) {
		c.add("script", true, "has a new install script: %s", script)
	}
	c.addList("address", true, "its code now names", beyond(now.Destinations, old.Destinations))
}

func (c *comparison) dependencies() {
	versionsOf := func(r *reports.Report) (versions map[string][]string, hashes map[string]string) {
		versions, hashes = map[string][]string{}, map[string]string{}
		for _, p := range r.Contents.Dependencies {
			versions[p.Name], hashes[p.Name+" "+p.Version] = append(versions[p.Name], p.Version), p.Hash
		}
		return versions, hashes
	}
	before, oldHashes := versionsOf(c.old)
	after, hashes := versionsOf(c.now)
	var added, moved, replaced []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		switch versions := strings.Join(beyond(after[name], before[name]), " and "); {
		case before[name] == nil:
			added = append(added, name+" "+versions)
		case versions != "" && !strings.HasSuffix(c.now.Source, ":"+name):
			moved = append(moved, name+" "+strings.Join(before[name], " and ")+" -> "+versions)
		}
	}
	for _, release := range slices.Sorted(maps.Keys(hashes)) {
		if old, known := oldHashes[release]; known && old != hashes[release] {
			replaced = append(replaced, release)
		}
	}
	c.addList("dependency", true, "the same version has other bytes:", replaced)
	c.addList("dependency", false, "added", added)
	c.addList("dependency", false, "moved", moved)
	c.addList("dependency", false, "removed", beyond(slices.Sorted(maps.Keys(before)), slices.Collect(maps.Keys(after))))
}

func (c *comparison) files() {
	old, now := c.old.Contents, c.now.Contents
	before, after := slices.Sorted(maps.Keys(old.Files)), slices.Sorted(maps.Keys(now.Files))
	count := len(c.changes)
	c.addList("file", false, "edited", slices.DeleteFunc(slices.Clone(after), func(name string) bool { return old.Files[name] == "" || old.Files[name] == now.Files[name] }))
	c.addList("file", false, "added", beyond(after, before))
	c.addList("file", false, "removed", beyond(before, after))
	if old.Runtime != now.Runtime {
		c.add("runtime", false, "runs on %s, not %s", now.Runtime, old.Runtime)
	}
	if len(c.changes) == count && c.old.Digests.Image != c.now.Digests.Image && !slices.ContainsFunc(c.changes, func(change reports.Change) bool { return change.Kind == "dependency" }) {
		c.add("file", false, "the image has other bytes")
	}
}
