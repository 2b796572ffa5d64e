package changes

import (
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// identityChanges compares where a server comes from, who owns it, and how it is started.
func identityChanges(old, now *reports.Report) []reports.Change {
	var changes []reports.Change
	if reports.IsAnotherSource(old.Source, now.Source, old.Digests.Image == now.Digests.Image) {
		changes = append(changes, risky("source", "comes from %s, not %s", now.Source, old.Source))
	}
	if old.Owner != now.Owner {
		changes = append(changes, risky("owner", "belongs to %q, not %q", now.Owner, old.Owner))
	}
	before := commandLine(old.Launch)
	after := commandLine(now.Launch)
	if before != after {
		change := risky("launch", "is started differently")
		change.Words = compareWords(before, after)
		changes = append(changes, change)
	}
	return changes
}

func commandLine(launch reports.Launch) string {
	var assignments []string
	for _, name := range sortedKeys(launch.Env) {
		assignments = append(assignments, name+"="+launch.Env[name])
	}
	return safetext.ShellWords(slices.Concat(assignments, launch.Command, launch.Args)...)
}
