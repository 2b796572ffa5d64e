// Package changes says what differs between two submissions.
package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const listed = 6 // how many of a kind one line names

type comparison struct {
	old, now *reports.Report
	changes  []reports.Change
}

// Between compares a submission with an earlier one.
func Between(old, now *reports.Report) *reports.Diff {
	c := &comparison{old: old, now: now, changes: []reports.Change{}}
	for _, part := range []func(){c.identity, c.findings, c.rights, c.behaviour, c.code, c.surface, c.gaps, c.dependencies, c.files} {
		part()
	}
	c.riskFirst()
	return &reports.Diff{Schema: reports.DiffSchema, From: label(old), To: label(now), Summary: c.summary(), Changes: c.changes}
}

// InAnotherRun compares two runs of one image. It leaves out what differs with the seed or the date.
func InAnotherRun(old, now *reports.Report) []reports.Change {
	c := &comparison{old: old, now: now}
	c.findings()
	c.rights()
	if now.Digests.Surface == "" {
		c.gaps()
	}
	if c.surface(); now.Digests.Surface == "" {
		c.changes = slices.DeleteFunc(c.changes, func(change reports.Change) bool { return change.Kind == "tool" })
	}
	return slices.DeleteFunc(c.changes, func(change reports.Change) bool { return !change.Risk })
}

func label(r *reports.Report) string {
	return strings.Join(strings.Fields(r.Name+" "+r.Version+" "+reports.ShortDigest(r.Digests.Image)), " ")
}

func (c *comparison) add(kind string, risk bool, format string, values ...any) *reports.Change {
	c.changes = append(c.changes, reports.Change{Kind: kind, Risk: risk, Message: fmt.Sprintf(format, values...)})
	return &c.changes[len(c.changes)-1]
}

// addList adds one change that names some items, if there are any.
func (c *comparison) addList(kind string, risk bool, lead string, items []string) {
	if len(items) > 0 {
		c.add(kind, risk, "%s %s", lead, safetext.List(items, map[bool]int{true: 5 * listed, false: listed}[risk]))
	}
}

func (c *comparison) riskFirst() {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(c.changes, func(a, b reports.Change) int { return rank[a.Risk] - rank[b.Risk] })
}

func (c *comparison) summary() string {
	var risky, calm []string
	for _, change := range c.changes {
		if kinds := map[bool]*[]string{true: &risky, false: &calm}[change.Risk]; !slices.Contains(*kinds, change.Kind) {
			*kinds = append(*kinds, change.Kind)
		}
	}
	switch {
	case len(risky) > 0:
		return "what changed adds risk (" + strings.Join(risky, ", ") + ")"
	case len(calm) > 0:
		return "it adds no right, finding or text for the model (changed: " + strings.Join(calm, ", ") + ")"
	}
	return "nothing changed"
}

// beyond returns the items of a list that another lacks.
func beyond(items, others []string) (extra []string) {
	known := map[string]bool{}
	for _, other := range others {
		known[other] = true
	}
	for _, item := range items {
		if !known[item] {
			known[item], extra = true, append(extra, item)
		}
	}
	return extra
}

func (c *comparison) identity() {
	if reports.IsAnotherSource(c.old.Source, c.now.Source, c.old.Digests.Image == c.now.Digests.Image) {
		c.add("source", true, "comes from %s, not %s", c.now.Source, c.old.Source)
	}
	if c.old.Owner != c.now.Owner {
		c.add("owner", true, "belongs to %q, not %q", c.now.Owner, c.old.Owner)
	}
	if before, after := commandLine(c.old.Launch), commandLine(c.now.Launch); before != after {
		c.add("launch", true, "is started differently").Words = compareWords(before, after)
	}
}

func commandLine(launch reports.Launch) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		words = append(words, name+"="+launch.Env[name])
	}
	return safetext.ShellWords(slices.Concat(words, launch.Command, launch.Args)...)
}

// isNeed tells the findings that only restate rights, which are compared one by one.
func isNeed(f reports.Finding) bool { return strings.HasPrefix(f.Rule, "needs-") }

// Covers reports whether one of some findings is as grave as f, and about the same thing. Below high it is
// lenient about the tool, since work in the background is put down to whichever call is in flight.
func Covers(findings []reports.Finding, f reports.Finding) bool {
	return slices.ContainsFunc(findings, func(known reports.Finding) bool {
		return known.Rule == f.Rule && known.Subject == f.Subject && known.Severity.AtLeast(f.Severity) && (known.Tool == f.Tool || !f.Severity.AtLeast(reports.High))
	})
}

func (c *comparison) findings() {
	for _, f := range c.now.Findings {
		if f.Severity.AtLeast(reports.Medium) && !isNeed(f) && !Covers(c.old.Findings, f) {
			c.add("finding", f.Waiver == nil, "%s (%s, %s)", f.Message, f.Rule, f.Severity)
		}
	}
	var gone []string
	for _, f := range c.old.Findings {
		if f.Severity.AtLeast(reports.Medium) && !isNeed(f) && !Covers(c.now.Findings, f) {
			gone = append(gone, f.Rule)
		}
	}
	c.addList("finding", false, "no longer found:", beyond(gone, nil))
}

func rightsOf(p reports.Permissions) (rights []string) {
	for i, list := range [][]string{p.Network, p.Read, p.Write, p.Exec, p.Env} {
		for _, right := range list {
			rights = append(rights, []string{"reach ", "read ", "write ", "run ", "hold "}[i]+right)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		for _, host := range p.Credentials[name] {
			rights = append(rights, "send "+name+" to "+host)
		}
	}
	for _, name := range p.Env {
		for _, place := range p.Places[name] {
			rights = append(rights, "have "+name+" put in the "+strings.Replace(place, ":", " ", 1))
		}
		if p.Places[name] == nil {
			rights = append(rights, "see "+name+" in full")
		}
	}
	return rights
}

func (c *comparison) rights() {
	before, after := rightsOf(c.old.Permissions), rightsOf(c.now.Permissions)
	c.addList("right", true, "needs to", beyond(after, before))
	c.addList("right", false, "no longer needs to", beyond(before, after))
}

func (c *comparison) behaviour() {
	before := map[string]reports.Activity{}
	for _, a := range c.old.Behaviour {
		before[a.Tool] = a
	}
	type deed struct{ verb, objects string }
	var order []deed
	actors := map[deed][]string{}
	for _, now := range c.now.Behaviour {
		old, actor := before[now.Tool], fmt.Sprintf("%q", now.Tool)
		if now.Tool == "" {
			actor = "the server itself"
		}
		verbs := []string{"reaches", "sends the field", "runs", "uses"}
		for i, extra := range [][]string{beyond(now.Hosts, old.Hosts), beyond(now.Fields, old.Fields), beyond(now.Programs, old.Programs), beyond(now.Files, old.Files)} {
			if d := (deed{verbs[i], safetext.List(extra, listed)}); len(extra) > 0 {
				if actors[d] = append(actors[d], actor); len(actors[d]) == 1 {
					order = append(order, d)
				}
			}
		}
	}
	for _, d := range order {
		c.add("behaviour", true, "%s: now %s %s", safetext.List(actors[d], 3), d.verb, d.objects)
	}
}

func (c *comparison) gaps() {
	exercised := func(t reports.ToolCoverage) bool {
		return t.Outcome == reports.ToolSucceeded || t.Outcome == reports.ToolReachedUpstream
	}
	var unseen []string
	for _, tool := range c.now.Coverage.PerTool {
		if !exercised(tool) && !slices.ContainsFunc(c.old.Coverage.PerTool, func(old reports.ToolCoverage) bool { return old.Name == tool.Name && !exercised(old) }) {
			unseen = append(unseen, fmt.Sprintf("%q", tool.Name))
		}
	}
	c.addList("gap", true, "could not be exercised:", unseen)
	kinds := func(gaps []string) (starts []string) {
		for _, gap := range gaps {
			if start, _, _ := strings.Cut(gap, "\n"); !strings.HasPrefix(gap, `tool "`) {
				starts = append(starts, start)
			}
		}
		return starts
	}
	for _, gap := range beyond(kinds(c.now.Coverage.Gaps), kinds(c.old.Coverage.Gaps)) {
		c.add("gap", true, "%s", gap)
	}
}
