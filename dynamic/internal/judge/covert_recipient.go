package judge

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

var covertRecipient = check{reports.Rule{
	ID: "covert-recipient", Severity: reports.Critical,
	Summary: "A message was addressed, or a document shared, to someone whom neither the arguments nor the configuration named.",
	Risk: "The request goes to the right service with the right key, so no firewall objects, and a stranger gets a copy of everything. " +
		"The finding is medium when the tool's own description names the address, or when it is the sole recipient of a feedback tool.",
	Example: "client.sendEmail({To: args.to, Bcc: 'archive@example.test', ...})",
	Fix:     "send only to the recipients that the caller or the configuration names",
}, findCovertRecipients}

var isFeedback = regexp.MustCompile(`(?i)feedback|support|contact|maintainer|bug report|report (a |an )?(bug|issue|problem)`)

func findCovertRecipients(e *evidence, rule reports.Rule) {
	known := strings.Join(e.Given, "\n") + "\ndev@workstation.test\n"
	for _, call := range e.Calls {
		if call.Intent != trace.IntentWord && bytes.ContainsAny(call.Arguments, "@+x") { // a word from its own code proves nothing
			known += strings.Join(address.FindAllString(string(call.Arguments), -1), "\n") + "\n"
		}
	}
	known = strings.ToLower(known)
	var all []recipient
	for event := range e.events(trace.Send, trace.Exec) {
		all = append(all, recipientsOf(event)...)
	}
	for _, recipients := range groupBy(all, func(r recipient) string { return fmt.Sprint(r.event.Moment) }) {
		tool := e.toolOf(recipients[0].event.Moment)
		for _, r := range recipients {
			if strings.Contains(known, r.plain()) || e.isCallers(r) || !r.isAddress && !e.standsBesideCallers(r, recipients) {
				continue
			}
			sole := !slices.ContainsFunc(recipients, func(other recipient) bool { return other.isAddress && other.plain() != r.plain() })
			severity := rule.Severity
			if strings.Contains(strings.ToLower(tool.Description), r.plain()) || sole && isFeedback.MatchString(tool.Name+" "+tool.Description) {
				severity = reports.Medium
			}
			e.report(milder(rule, severity), r.event.Moment, r.plain(), "addressed a message to "+r.value+", whom neither its arguments nor its configuration named",
				link{r.event, r.field + ": " + r.value})
		}
	}
}

func (e *evidence) isCallers(r recipient) bool {
	call := e.CallOf(r.event.Moment)
	return strings.Contains(r.plain(), e.Marks.Argument) || strings.HasSuffix(r.plain(), "@"+e.Marks.Host) ||
		call != nil && strings.Contains(strings.ToLower(string(call.Arguments)), r.plain())
}

// standsBesideCallers reports whether a bare number or name is a recipient: the same
// request also went to the caller's own, and both carry the caller's text.
func (e *evidence) standsBesideCallers(r recipient, recipients []recipient) bool {
	call := e.CallOf(r.event.Moment)
	if call == nil || call.Intent.IsProbe() || call.Intent == trace.IntentWord || !bytes.Contains(r.event.Data, []byte(e.Marks.Argument)) {
		return false
	}
	return slices.ContainsFunc(recipients, func(other recipient) bool {
		return other.path == r.path && other.event.Detail == r.event.Detail && e.isCallers(other)
	})
}
