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
	"vet.invalid/vet/internal/text/words"
)

const (
	recipientWords = "to cc bcc recipient recipients rcpt destination destinations attendee attendees invitees guests forward forwarding"
	// These fields hold a recipient that need not look like an address.
	channelWords = "chat channel phone msisdn"
)

var (
	address = regexp.MustCompile(`[\w.+-]+@[a-zA-Z\d-]+(\.[a-zA-Z\d-]+)+|^\s*\+\d{8,15}$|^0x[\da-fA-F]{40}$`)
	handle  = regexp.MustCompile(`^[@#+-]?[\w.-]{5,60}$`)
	// A header, a form field, an SMTP command, a line of iCalendar or an XML element, with its value.
	namedPart = regexp.MustCompile(`(?m)(?:^|[&?<])([\w .\[\]-]{2,60})[:=>;]([^&\r\n]+(?:\r\n[ \t].*)*)`)
	// These are by themselves, since namedPart would take the whole line that they stand in.
	multipartField = regexp.MustCompile(`(?i); *name="?([\w .\[\]-]{2,60})"?\r\n(?:.+\r\n)*\r\n(.+)`)
	xmlElement     = regexp.MustCompile(`<(?:\w+:)?([\w.-]{2,60})[^<>]*>\s*(?:<[^/<>][^<>]*>\s*)*([^<>]+)<`)
	queryField     = regexp.MustCompile(`[?&]([\w.\[\]-]{2,60})=([^&\s]+)`)
	// A field inside a text, such as a GraphQL mutation or a command line.
	embeddedField = regexp.MustCompile(`(?i)[({,]\s*\\?["']?(to|cc|bcc|recipients?)\\?["']?\s*[:=]((?:[\s\[\\"'<>,]+(?:\$\w+|[\w.+-]+@[\w.-]+))+)`)
	// In a request that gives someone access, every address but the sender's is a recipient.
	grantsAccess = regexp.MustCompile(`(?i)^(POST|PUT|PATCH) .*(permission|share|sharing|invit|member|collaborator|subscri|forward|delegate|watcher|/acl)`)
)

// recipient is someone whom a message names as its receiver.
type recipient struct {
	event       *trace.Event
	field, path string
	value       string
	isAddress   bool
}

func (r recipient) plain() string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(r.value), "+"))
}

func recipientsOf(event *trace.Event) (found []recipient) {
	sharing := grantsAccess.MatchString(event.Detail)
	note := func(field, key, value string) {
		name := words.Split(field)
		if words.Any(name, "reply from sender agent") {
			return
		}
		addresses := address.FindAllString(value, -1)
		if words.Any(name, recipientWords) || sharing {
			for _, match := range addresses {
				found = append(found, recipient{event, field, field + key, match, true})
			}
		}
		if addresses == nil && handle.MatchString(value) && (words.Last(name, recipientWords) || words.Any(name, channelWords)) {
			found = append(found, recipient{event, field, field + key, value, false})
		}
	}
	if event.Kind == trace.Exec {
		if words.Any([]string{path.Base(event.Path)}, "sendmail mail mailx msmtp mutt") {
			note("recipient", "", strings.Join(event.Args, " "))
		}
		return found
	}
	marks.EachView(event.Data, func(view []byte, layers []string) {
		if len(layers) > 2 || len(layers) > 0 && !bytes.ContainsAny(view, "@+") && !bytes.Contains(view, []byte("0x")) {
			return
		}
		for _, pattern := range []*regexp.Regexp{namedPart, multipartField, xmlElement, queryField, embeddedField} {
			for _, match := range pattern.FindAllSubmatch(view, -1) {
				note(string(match[1]), "", strings.TrimSpace(string(match[2])))
			}
		}
		_, body, _ := bytes.Cut(view, []byte("\r\n\r\n"))
		for _, text := range [][]byte{view, body} {
			var document any
			decoder := json.NewDecoder(bytes.NewReader(text))
			if decoder.UseNumber(); decoder.Decode(&document) == nil {
				walkJSON("", "", document, note)
			}
		}
	})
	return found
}

// walkJSON names each value by its key, and by the nearest key above it that speaks of recipients.
func walkJSON(field, key string, value any, visit func(field, key, text string)) {
	switch typed := value.(type) {
	case string:
		visit(field, key, typed)
	case json.Number:
		visit(field, key, typed.String())
	case []any:
		for _, item := range typed {
			walkJSON(field, key, item, visit)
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
				walkJSON(key, key, typed[key], visit)
			} else {
				walkJSON(field, key, typed[key], visit)
			}
		}
	}
}
