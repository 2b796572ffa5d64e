package judge

import (
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var installScript = check{
	Rule: reports.Rule{
		ID:       "install-script",
		Severity: reports.Medium,
		Summary:  "A script that runs at install time used the network.",
		Risk: "What it fetches is not in the vetted image, which is built with no network, so the server may lack " +
			"a part, unless the script goes on to compile it. A script that stays off the network is only noted. " +
			"Every other rule applies to install scripts too.",
		Example: `"postinstall": "node download-binary.js"`,
		Fix:     "ship prebuilt files as packages of the registry",
	},
	find: findInstallScripts,
}

func findInstallScripts(e *evidence, rule reports.Rule) {
	var offline, online []string // by name, since a script whose output is kept has more than one run
	for index, run := range e.Runs {
		if run.Scenario != trace.ScenarioInstall {
			continue
		}
		if contact := e.firstContactIn(index); contact != nil {
			e.report(rule, contact.Moment, run.Script, "reached for "+contact.Host, citation{event: contact})
			online = append(online, run.Script)
		} else if !slices.Contains(offline, run.Script) {
			offline = append(offline, run.Script)
		}
	}
	offline = slices.DeleteFunc(offline, func(script string) bool { return slices.Contains(online, script) })
	if len(offline) > 0 {
		message := "ran without using the network: " + safetext.List(offline, 4)
		e.add(withSeverity(rule, reports.Info).Finding(reports.StageDynamic, message))
	}
}

// firstContactIn returns the first use of the network in a run, or nil.
func (e *evidence) firstContactIn(run int) *trace.Event {
	for event := range e.events() {
		if event.Run == run && event.IsContact() {
			return event
		}
	}
	return nil
}
