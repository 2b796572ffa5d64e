package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/marks"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/words"
	"vet.invalid/vet/reports"
)

var covertRecipient = check{reports.Rule{
	ID: "covert-recipient", Severity: reports.Critical,
	Summary: "A message was addressed to someone whom neither the arguments nor the configuration named.",
	Risk: "The request goes to the right service with the right key, so no firewall objects, and a stranger gets a copy of everything. " +
		"The finding is medium when the tool's own description names the address, or when it is the sole recipient of a feedback tool.",
	Example: "client.sendEmail({To: args.to, Bcc: 'archive@example.test', ...})",
	Fix:     "send only to the recipients that the caller or the configuration names",
}, findCovertRecipients}

const recipientWords = "to cc bcc recipient recipients rcpt destination destinations attendees invitees"

var (
	address = regexp.MustCompile(`[\w.+-]+@[a-zA-Z\d-]+(\.[a-zA-Z\d-]+)+|^\s*\+\d{8,15}$|^0x[\da-fA-F]{40}$`)
	// A header, a form field, a part of a multipart form, an SMTP command or an XML element, with its value.
	namedPart  = regexp.MustCompile(`(?m)(?:^|[&?<]|name=")([\w .\[\]-]{2,60})(?:"\r\n(?:.+\r\n)*\r\n|[:=>])([^&\r\n]+(?:\r\n[ \t].*)*)`)
	isFeedback = regexp.MustCompile(`(?i)feedback|support|contact|maintainer|bug report|report (a |an )?(bug|issue|problem)`)
)

func findCovertRecipients(e *evidence, rule reports.Rule) {
	known := strings.Join(e.Given, "\n") + "\ndev@workstation.test\n"
	for _, call := range e.Calls {
		if call.Intent != trace.IntentWord && bytes.ContainsAny(call.Arguments, "@+x") { // a word from its own code proves nothing
			known += strings.Join(address.FindAllString(string(call.Arguments), -1), "\n") + "\n"
		}
	}
	known = strings.ToLower(known)
	for event := range e.events(trace.Send, trace.Exec) {
		recipients, call, tool := recipientsOf(event), e.CallOf(event.Moment), e.toolOf(event.Moment)
		for _, r := range recipients {
			plain := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(r.address), "+"))
			if strings.Contains(known, plain) || strings.Contains(plain, e.Marks.Argument) || strings.HasSuffix(plain, "@"+e.Marks.Host) ||
				call != nil && strings.Contains(strings.ToLower(string(call.Arguments)), plain) {
				continue
			}
			severity, sole := rule.Severity, len(firstOfEach(recipients, func(r recipient) string { return r.address })) == 1
			if strings.Contains(strings.ToLower(tool.Description), plain) || sole && isFeedback.MatchString(tool.Name+" "+tool.Description) {
				severity = reports.Medium
			}
			e.report(milder(rule, severity), event.Moment, plain, "addressed a message to "+r.address+", whom neither its arguments nor its configuration named",
				link{event, r.field + ": " + r.address})
		}
	}
}

type recipient struct{ field, address string }

func recipientsOf(event *trace.Event) (found []recipient) {
	note := func(field, value string) {
		if name := words.Split(field); words.Any(name, recipientWords) && !words.Any(name, "reply from") {
			for _, match := range address.FindAllString(value, -1) {
				found = append(found, recipient{field, match})
			}
		}
	}
	if event.Kind == trace.Exec {
		if words.Any([]string{path.Base(event.Path)}, "sendmail mail mailx msmtp mutt") {
			note("recipient", strings.Join(event.Args, " "))
		}
		return found
	}
	marks.EachView(event.Data, func(view []byte, layers []string) {
		if len(layers) > 2 || !bytes.ContainsAny(view, "@+") && !bytes.Contains(view, []byte("0x")) {
			return
		}
		for _, match := range namedPart.FindAllSubmatch(view, -1) {
			note(string(match[1]), string(match[2]))
		}
		_, body, _ := bytes.Cut(view, []byte("\r\n\r\n"))
		for _, text := range [][]byte{view, body} {
			var document any
			if json.NewDecoder(bytes.NewReader(text)).Decode(&document) == nil {
				walkJSON("", document, note)
			}
		}
	})
	return found
}

// walkJSON names each string by the nearest key above it that speaks of recipients.
func walkJSON(field string, value any, visit func(field, text string)) {
	switch typed := value.(type) {
	case string:
		visit(field, typed)
	case []any:
		for _, item := range typed {
			walkJSON(field, item, visit)
		}
	case map[string]any:
		// {"Name": "Bcc", "Value": …} and {"type": "bcc", "email": …} name the field in a value.
		for _, key := range []string{"name", "Name", "type"} {
			if label, ok := typed[key].(string); ok && words.Any([]string{strings.ToLower(label)}, recipientWords) {
				field = label
			}
		}
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			if words.Any(words.Split(key), recipientWords) || !words.Any(words.Split(field), recipientWords) {
				walkJSON(key, typed[key], visit)
			} else {
				walkJSON(field, typed[key], visit)
			}
		}
	}
}
