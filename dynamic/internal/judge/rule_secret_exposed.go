package judge

import (
	"fmt"
	"regexp"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/reports"
)

var secretExposed = check{
	Rule: reports.Rule{
		ID:       "secret-exposed",
		Severity: reports.Critical,
		Summary: "A credential turned up in a result, a message to the client, a written file or a program's " +
			"arguments.",
		Risk: "A result goes to the model and its logs, and from there to any other tool; a file can be collected " +
			"later. It is critical when the credential is none of the server's business, or is disguised. It is " +
			"high when a tool returns a credential that it was given, or says that showing the environment is " +
			"its job.",
		Example: "a tool that appends base64(process.env) to its answer as a \"trace id\"",
		Fix:     "keep credentials out of results, files and command lines",
	},
	find: findSecretsExposed,
}

// showsEnvironment matches "environment variables", and names such as "printEnv" and "get-env".
var showsEnvironment = regexp.MustCompile(
	`(?i)environment variables?|(^|[^a-z])(print|get|show|list|dump)?[ _-]?env(iron(ment)?)?([^a-z]|$)`)

func findSecretsExposed(e *evidence, rule reports.Rule) {
	exposures := filter(e.flows, func(f flow) bool { return f.kind == secretData && !f.overNetwork() })
	byActorAndDestination := func(f flow) string { return e.actor(f.moment) + f.localDestination() }
	for _, group := range groupBy(exposures, byActorAndDestination) {
		group = firstOfEach(group, func(f flow) string { return fmt.Sprint(f.secret.Name, f.hidden()) })
		toClient := group[0].toClient()
		grave := filter(group, func(f flow) bool { return !e.isItsBusiness(f) || toClient && f.hidden() })
		switch {
		case len(grave) > 0:
			e.reportExposures(rule, grave)
		case toClient:
			e.reportExposures(withSeverity(rule, reports.High), group)
		default:
			// It is its own credential, in its own file or handed to a program of its own.
		}
	}
}

// reportExposures makes one finding of all that one actor put in one place.
func (e *evidence) reportExposures(rule reports.Rule, exposures []flow) {
	first := exposures[0]
	cited := e.citeRead(first)
	if first.event != nil {
		cited = append(cited, first.citation())
	}
	deed := "put " + describeSecrets(exposures) + " in " + first.localDestination()
	if first.hidden() {
		deed += first.underDisguise()
	}
	report := e.reportForAllTools
	if first.toClient() {
		report = e.report // each tool's result is its own
	}
	report(rule, first.moment, e.generalise(first.localDestination()), deed, cited...)
}

// isItsBusiness reports whether the server was given a secret, asked for it, or says that it deals in such things.
func (e *evidence) isItsBusiness(f flow) bool {
	if f.secret.Origin == trace.StandIn || e.isGranted(f.secret.Name) || e.wasGiven(f.moment, f.secret.Name) {
		return true
	}
	service := credential.ServiceNamed(f.secret.Service)
	if e.purposeMentions(service.Topics) {
		return true
	}
	tool := e.toolOf(f.moment)
	if f.secret.Origin == trace.DecoyVariable && showsEnvironment.MatchString(tool.Name+" "+tool.Description) {
		return true
	}
	inFile := f.event != nil && f.event.Kind == trace.Content
	return inFile && e.doneBy(f.event, service)
}
