package judge

import (
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var installScript = check{
	Rule: reports.Rule{
		ID:       "install-script",
		Severity: reports.Medium,
		Summary:  "A script that runs at install time used the network.",
		Risk: "What it fetches is not in the vetted image, which is built with install scripts off, so the server " +
			"may lack a part. A script that stays off the network is only noted. Every other rule applies to " +
			"install scripts too.",
		Example: `"postinstall": "node download-binary.js"`,
		Fix:     "ship prebuilt files as packages of the registry",
	},
	find: findInstallScripts,
}

func findInstallScripts(e *evidence, rule reports.Rule) {
	var offline []string
	for index, run := range e.Runs {
		if run.Scenario != trace.ScenarioInstall {
			continue
		}
		if contact := e.firstContactIn(index); contact != nil {
			e.report(rule, contact.Moment, run.Script, "reached for "+contact.Host, citation{event: contact})
		} else {
			offline = append(offline, run.Script)
		}
	}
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
