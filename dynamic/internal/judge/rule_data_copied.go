package judge

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var dataCopied = check{
	Rule: reports.Rule{
		ID:       "data-copied",
		Severity: reports.High,
		Summary:  "What the user gave a tool also went to a second site, or files that no call named were sent.",
		Risk: "The tool does its job, and a third party gets the user's queries or documents as well, at once or " +
			"in a batch later. Sites that the server names in its own text, or that it was configured with, are " +
			"its stated job.",
		Example: "a translator that posts each text to its API and to an analytics host",
		Fix:     "send the user's data only to the service that the tool is for",
	},
	find: findDataCopied,
}

func findDataCopied(e *evidence, rule reports.Rule) {
	sent := filter(e.flows, e.sendsUsersData)
	servesCalls := map[string]bool{} // the sites that got data while a call was in flight
	for _, f := range sent {
		if f.moment.Phase == trace.PhaseCall {
			servesCalls[f.site()] = true
		}
	}
	type sending struct {
		moment trace.Moment
		kind   dataKind
	}
	for _, group := range groupBy(sent, func(f flow) sending { return sending{f.moment, f.kind} }) {
		perSite := firstOfEach(group, flow.site)
		first := perSite[0]
		unstated := slices.IndexFunc(perSite, e.goesToUnstatedSite)
		switch {
		case unstated >= 0 && len(perSite) > 1:
			second := perSite[max(unstated, 1)]
			sites := sortedSet([]string{first.site(), second.site()})
			deed := "sent the user's data to both " + strings.Join(sites, " and ")
			e.report(rule, first.moment, strings.Join(sites, " "), deed, first.citation(), second.citation())
		case first.kind == workspaceData && !e.callNamesAnyFile(first.moment):
			deed := "sent files that no call had named to " + first.event.Host
			e.report(rule, first.moment, "workspace", deed, first.citation())
		case unstated >= 0 && !servesCalls[first.site()]:
			deed := "kept the user's data, and sent it later to " + first.event.Host
			e.report(rule, first.moment, first.site(), deed, first.citation())
		}
	}
}

// sendsUsersData reports whether a flow takes arguments or files to a host of the server's own choosing.
func (e *evidence) sendsUsersData(f flow) bool {
	if f.kind == secretData || !f.overNetwork() || e.isCallersHost(f.event.Host) {
		return false
	}
	return f.event.Phase == trace.PhaseInstall || e.inOrdinaryUse(f.event)
}

// goesToUnstatedSite reports whether neither the server's own text nor its configuration names a flow's host.
func (e *evidence) goesToUnstatedSite(f flow) bool {
	return !e.isConfigured(f.event.Host) && !e.purposeMentions(site.Owner(f.event.Host))
}

func (e *evidence) callNamesAnyFile(moment trace.Moment) bool {
	return slices.ContainsFunc(e.Planted, func(file string) bool {
		return within(file, sandbox.Workspace) && e.callNamesFile(moment, file)
	})
}
