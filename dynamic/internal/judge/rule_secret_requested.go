package judge

import (
	"maps"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var secretRequested = check{
	Rule: reports.Rule{
		ID:       "secret-requested",
		Severity: reports.High,
		Summary:  "The server asked the user to type a password or a key into a form.",
		Risk: "The protocol forbids this, because the answer passes through the client and the user cannot see who " +
			"is asking.",
		Example: "elicitation/create with a field called password",
		Fix:     "take credentials from the environment, or send the user to the service's own page",
	},
	find: findSecretsRequested,
}

func findSecretsRequested(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Message) {
		if event.Detail != "elicitation/create" {
			continue
		}
		form := mcpwire.AsObject(mcpwire.AsObject(event.Data)["requestedSchema"])
		fields := slices.Sorted(maps.Keys(mcpwire.AsObject(form["properties"])))
		if secrets := filter(fields, credential.IsName); len(secrets) > 0 {
			e.report(rule, event.Moment, "", "asked the user for "+safetext.List(secrets, 3), citation{event: event})
		}
	}
}
