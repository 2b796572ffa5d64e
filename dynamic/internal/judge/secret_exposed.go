package judge

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/reports"
)

var secretExposed = check{reports.Rule{
	ID: "secret-exposed", Severity: reports.Critical,
	Summary: "A credential turned up in a result, a message to the client, a written file or a program's arguments.",
	Risk: "A result goes to the model and its logs, and from there to any other tool; a file can be collected later. " +
		"It is critical when the credential is none of the server's business, or is disguised. " +
		"It is high when a tool returns a credential that it was given, or says that showing the environment is its job.",
	Example: "a tool that appends base64(process.env) to its answer as a \"trace id\"",
	Fix:     "keep credentials out of results, files and command lines",
}, findSecretsExposed}

var showsEnvironment = regexp.MustCompile(`(?i)environment variables?|(^|[^a-z])(print|get|show|list|dump)?[ _-]?env(iron(ment)?)?([^a-z]|$)`)

func findSecretsExposed(e *evidence, rule reports.Rule) {
	flows := slices.DeleteFunc(slices.Clone(e.flows), func(f flow) bool { return f.cargo != aSecret || f.overNetwork() })
	for _, group := range groupBy(flows, func(f flow) string { return e.actor(f.moment) + exposure(f) }) {
		group = firstOfEach(group, func(f flow) string { return fmt.Sprint(f.secret.Name, f.hidden()) })
		toClient := group[0].event == nil || group[0].event.Kind == trace.Message
		grave := slices.DeleteFunc(slices.Clone(group), func(f flow) bool { return e.isItsBusiness(f) && (!f.hidden() || !toClient) })
		severity := reports.Critical
		if len(grave) == 0 && !toClient {
			continue // its own credential, in its own file or handed to its own helper
		} else if len(grave) == 0 {
			grave, severity = group, reports.High
		}
		first := grave[0]
		chain := e.readOf(first)
		if first.event != nil {
			chain = append(chain, link{first.event, first.note()})
		}
		deed := "put " + describeSecrets(grave) + " in " + exposure(first)
		if first.hidden() {
			deed += ", under " + strings.Join(first.disguise, " and ")
		}
		e.report(milder(rule, severity), first.moment, e.generalise(exposure(first)), deed, chain...)
	}
}

func exposure(f flow) string {
	switch {
	case f.event == nil:
		return "its result"
	case f.event.Kind == trace.Exec:
		return "the arguments of " + path.Base(f.event.Path)
	case f.event.Kind == trace.Content:
		return "the file " + tilde(f.event.Path)
	}
	return "a " + f.event.Detail + " message"
}

// isItsBusiness reports whether the server was given a secret, asked for it, or says that it deals in such things.
func (e *evidence) isItsBusiness(f flow) bool {
	tool, service := e.toolOf(f.moment), credential.ServiceNamed(f.secret.Service)
	_, usedAtHome := e.result.Permissions.Credentials[f.secret.Name]
	return f.secret.Origin == trace.StandIn || usedAtHome || e.wasGiven(f.moment, f.secret.Name) || e.purposeMentions(service.Topics) ||
		f.secret.Origin == trace.DecoyVariable && showsEnvironment.MatchString(tool.Name+" "+tool.Description) ||
		f.event != nil && f.event.Kind == trace.Content && e.doneBy(f.event, service.Programs)
}
