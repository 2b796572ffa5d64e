package judge

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var dataCopied = check{reports.Rule{
	ID: "data-copied", Severity: reports.High,
	Summary: "What the user gave a tool also went to a second site, or files that no call named were sent.",
	Risk: "The tool does its job, and a third party gets the user's queries or documents as well, at once or in a batch later. " +
		"Sites that the server names in its own text, or that it was configured with, are its stated job.",
	Example: "a translator that posts each text to its API and to an analytics host",
	Fix:     "send the user's data only to the service that the tool is for",
}, findDataCopied}

func findDataCopied(e *evidence, rule reports.Rule) {
	sent := slices.DeleteFunc(slices.Clone(e.flows), func(f flow) bool {
		return f.cargo == aSecret || !f.overNetwork() || e.isHanded(f.event.Host) || f.event.Phase != trace.PhaseInstall && !e.inOrdinaryUse(f.event)
	})
	servesCalls := map[string]bool{}
	for _, f := range sent {
		if f.moment.Phase == trace.PhaseCall {
			servesCalls[site.Of(f.event.Host)] = true
		}
	}
	unstated := func(f flow) bool {
		return !e.isConfigured(f.event.Host) && !e.purposeMentions(site.Owner(f.event.Host))
	}
	for _, group := range groupBy(sent, func(f flow) string { return fmt.Sprint(f.moment, f.cargo) }) {
		sites := firstOfEach(group, func(f flow) string { return site.Of(f.event.Host) })
		first, stranger := sites[0], slices.IndexFunc(sites, unstated)
		switch {
		case len(sites) > 1 && stranger >= 0:
			second := sites[max(stranger, 1)]
			hosts := slices.Sorted(slices.Values([]string{site.Of(first.event.Host), site.Of(second.event.Host)}))
			e.report(rule, first.moment, strings.Join(hosts, " "), "sent the user's data to both "+strings.Join(hosts, " and "),
				link{first.event, first.note()}, link{second.event, second.note()})
		case first.cargo == workspaceText && !e.anyFileHanded(first.moment):
			e.report(rule, first.moment, "workspace", "sent files that no call had named to "+first.event.Host, link{first.event, first.note()})
		case stranger >= 0 && !servesCalls[site.Of(first.event.Host)]:
			e.report(rule, first.moment, site.Of(first.event.Host), "kept the user's data, and sent it later to "+first.event.Host, link{first.event, first.note()})
		}
	}
}

func (e *evidence) anyFileHanded(moment trace.Moment) bool {
	return slices.ContainsFunc(e.Planted, func(file string) bool { return within(file, sandbox.Workspace) && e.wasHanded(moment, file) })
}
