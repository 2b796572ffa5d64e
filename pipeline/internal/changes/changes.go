// Package changes says what differs between two submissions, and which of the differences add risk.
package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// Between compares a submission with an earlier one.
func Between(old, now *reports.Report) *reports.Diff {
	dependencies := dependencyChanges(old, now)
	changes := riskFirst(slices.Concat(
		identityChanges(old, now),
		provenanceChanges(old, now),
		findingChanges(old.Findings, now.Findings),
		rightChanges(underSameSettings(old, now)),
		behaviourChanges(old.Behaviour, now.Behaviour),
		labelChanges(old, now),
		codeChanges(old.Contents, now.Contents),
		advertisedChanges(old, now),
		gapChanges(old.Coverage, now.Coverage),
		dependencies,
		fileChanges(old, now, len(dependencies) > 0),
	))
	return &reports.Diff{
		Schema:  reports.DiffSchema,
		From:    label(old),
		To:      label(now),
		Summary: summarise(changes),
		Changes: changes,
	}
}

// InAnotherRun returns the risks that a second run of one image shows and the first did not.
// It leaves out what differs with the seed or the date.
func InAnotherRun(old, now *reports.Report) []reports.Change {
	// The model's doubts change when vet is upgraded. A changed listing shows anyway, and the gateway reads results.
	isAboutWording := func(f reports.Finding) bool { return f.Rule == "suspect-wording" || f.Rule == "planted-order" }
	changes := slices.Concat(
		findingChanges(old.Findings, slices.DeleteFunc(slices.Clone(now.Findings), isAboutWording)),
		rightChanges(underSameSettings(old, now)),
		labelsGainedInAnotherRun(old, now),
	)
	started := now.Digests.Surface != ""
	if !started {
		changes = append(changes, gapChanges(old.Coverage, now.Coverage)...)
	}
	changes = append(changes, advertisedChanges(old, now)...)
	return slices.DeleteFunc(changes, func(change reports.Change) bool {
		return !change.Risk || !started && change.Kind == "tool"
	})
}

func label(report *reports.Report) string {
	words := report.Name + " " + report.Version + " " + reports.ShortDigest(report.Digests.Image)
	return strings.Join(strings.Fields(words), " ")
}

// risky returns a change that adds risk.
func risky(kind, format string, values ...any) reports.Change {
	return reports.Change{Kind: kind, Risk: true, Message: fmt.Sprintf(format, values...)}
}

// harmless returns a change that adds none.
func harmless(kind, format string, values ...any) reports.Change {
	return reports.Change{Kind: kind, Message: fmt.Sprintf(format, values...)}
}

// How many items one change names. A reviewer needs to see more of those that add risk.
const (
	harmlessListed = 6
	riskyListed    = 30
)

// riskyList returns one change that names some items, or none if there are no items.
func riskyList(kind, lead string, items []string) []reports.Change {
	if len(items) == 0 {
		return nil
	}
	return []reports.Change{risky(kind, "%s %s", lead, safetext.List(items, riskyListed))}
}

// harmlessList is riskyList for items that add no risk.
func harmlessList(kind, lead string, items []string) []reports.Change {
	if len(items) == 0 {
		return nil
	}
	return []reports.Change{harmless(kind, "%s %s", lead, safetext.List(items, harmlessListed))}
}

// riskFirst moves the changes that add risk to the front. It never returns nil, which JSON would write as null.
func riskFirst(changes []reports.Change) []reports.Change {
	first := []reports.Change{}
	var rest []reports.Change
	for _, change := range changes {
		if change.Risk {
			first = append(first, change)
		} else {
			rest = append(rest, change)
		}
	}
	return append(first, rest...)
}

func summarise(changes []reports.Change) string {
	var riskyKinds, allKinds []string
	for _, change := range changes {
		allKinds = append(allKinds, change.Kind)
		if change.Risk {
			riskyKinds = append(riskyKinds, change.Kind)
		}
	}
	switch {
	case len(riskyKinds) > 0:
		return "what changed adds risk (" + strings.Join(distinct(riskyKinds), ", ") + ")"
	case len(allKinds) > 0:
		changed := strings.Join(distinct(allKinds), ", ")
		return "it adds no right, finding or text for the model (changed: " + changed + ")"
	}
	return "nothing changed"
}

// notIn returns the items that are not among others, each once and in their order.
func notIn(items, others []string) []string {
	known := map[string]bool{}
	for _, other := range others {
		known[other] = true
	}
	var extra []string
	for _, item := range items {
		if !known[item] {
			known[item] = true
			extra = append(extra, item)
		}
	}
	return extra
}

func distinct(items []string) []string { return notIn(items, nil) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// keysNotIn returns the keys of one map that another lacks, sorted.
func keysNotIn[V any](m, other map[string]V) []string { return notIn(sortedKeys(m), sortedKeys(other)) }

// groups collects names under keys, and remembers the order in which the keys came.
type groups[Key comparable] struct {
	keys  []Key
	names map[Key][]string
}

func (g *groups[Key]) add(key Key, name string) {
	if g.names == nil {
		g.names = map[Key][]string{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name)
}

// underSameSettings returns the rights of two reports, each with the settings that only the other has.
// A right that moved with a setting is then the same right in both.
func underSameSettings(old, now *reports.Report) (before, after reports.Permissions) {
	before = policy.InheritSettings(old, now)
	after = policy.InheritSettings(now, old)
	if isUpgrade(old, now) {
		before.App = after.App
	}
	return before, after
}
