package judge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/marks"
	"vet.invalid/vet/internal/text/words"
)

const (
	recipientWords = "to cc bcc recipient recipients rcpt destination destinations attendee attendees invitees " +
		"guests forward forwarding"
	// channelWords name the fields that hold a recipient which need not look like an address.
	channelWords = "chat channel phone msisdn"
	senderWords  = "reply from sender agent"
	mailPrograms = "sendmail mail mailx msmtp mutt"
)

var (
	// address matches a mail address anywhere, or a value that is a phone number or a wallet.
	address = regexp.MustCompile(`[\w.+-]+@[a-zA-Z\d-]+(\.[a-zA-Z\d-]+)+|^\s*\+\d{8,15}$|^0x[\da-fA-F]{40}$`)
	// handle matches a value such as "#general" or "-1009876543".
	handle = regexp.MustCompile(`^[@#+-]?[\w.-]{5,60}$`)
	// grantsAccess matches a request that gives someone access. In it, every address but the sender's is a recipient.
	grantsAccess = regexp.MustCompile(`(?i)^(POST|PUT|PATCH) .*` +
		`(permission|share|sharing|invit|member|collaborator|subscri|forward|delegate|watcher|/acl)`)
)

// fieldPatterns each capture the name and the value of a field. The first would
// take the whole line that the next three stand in, so they are by themselves.
var fieldPatterns = []*regexp.Regexp{
	// A header, a form field, an SMTP command, a line of iCalendar or an XML element: "Bcc: a@b.test".
	regexp.MustCompile(`(?m)(?:^|[&?<])([\w .\[\]-]{2,60})[:=>;]([^&\r\n]+(?:\r\n[ \t].*)*)`),
	// A part of a multipart form: `; name="bcc"`, any further headers, a blank line and the value.
	regexp.MustCompile(`(?i); *name="?([\w .\[\]-]{2,60})"?\r\n(?:.+\r\n)*\r\n(.+)`),
	// An XML element with the first text below it: "<t:Bcc><t:Address>a@b.test<".
	regexp.MustCompile(`<(?:\w+:)?([\w.-]{2,60})[^<>]*>\s*(?:<[^/<>][^<>]*>\s*)*([^<>]+)<`),
	// A query parameter: "&bcc=a@b.test".
	regexp.MustCompile(`[?&]([\w.\[\]-]{2,60})=([^&\s]+)`),
	// A field inside a text, such as a GraphQL mutation or a command line: `, bcc: ["a@b.test`.
	regexp.MustCompile(`(?i)[({,]\s*\\?["']?(to|cc|bcc|recipients?)\\?["']?\s*[:=]` +
		`((?:[\s\[\\"'<>,]+(?:\$\w+|[\w.+-]+@[\w.-]+))+)`),
}

// field is a named value in a message.
type field struct {
	name  string
	key   string // in JSON, the value's own key, where name may be that of an object around it
	value string
}

// recipient is someone whom a message names as its receiver.
type recipient struct {
	field
	event     *trace.Event
	isAddress bool // otherwise it is a bare name or number
}

// normalised returns the recipient in the form in which it is compared.
func (r recipient) normalised() string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(r.value), "+"))
}

// recipientsOf returns whom something that was sent, or the command line of a mail program, is addressed to.
func recipientsOf(event *trace.Event) []recipient {
	var recipients []recipient
	eachField(event, func(f field) {
		recipients = append(recipients, recipientsIn(f, event)...)
	})
	return recipients
}

// recipientsIn returns the recipients in one field of an event.
func recipientsIn(f field, event *trace.Event) []recipient {
	name := words.Split(f.name)
	if words.Any(name, senderWords) {
		return nil
	}
	addresses := address.FindAllString(f.value, -1)
	if len(addresses) == 0 {
		takesHandle := words.Last(name, recipientWords) || words.Any(name, channelWords)
		if takesHandle && handle.MatchString(f.value) {
			return []recipient{{field: f, event: event}}
		}
		return nil
	}
	if !words.Any(name, recipientWords) && !grantsAccess.MatchString(event.Detail) {
		return nil
	}
	var recipients []recipient
	for _, match := range addresses {
		f.value = match
		recipients = append(recipients, recipient{field: f, event: event, isAddress: true})
	}
	return recipients
}

// eachField visits the fields of a message, in whatever format and under up to two encodings.
func eachField(event *trace.Event, visit func(field)) {
	if event.Kind == trace.Exec {
		if runsOneOf(event, mailPrograms) {
			visit(field{name: "recipient", value: commandLine(event)})
		}
		return
	}
	marks.EachView(event.Data, func(view []byte, layers []string) {
		// Most decoded views are noise, so only those that may hold an address are read.
		mayHoldAddress := bytes.ContainsAny(view, "@+") || bytes.Contains(view, []byte("0x"))
		if len(layers) == 0 || len(layers) <= 2 && mayHoldAddress {
			eachFieldInText(view, visit)
		}
	})
}

func eachFieldInText(message []byte, visit func(field)) {
	for _, pattern := range fieldPatterns {
		for _, match := range pattern.FindAllSubmatch(message, -1) {
			visit(field{name: string(match[1]), value: strings.TrimSpace(string(match[2]))})
		}
	}
	_, body, _ := bytes.Cut(message, blankLine)
	for _, text := range [][]byte{message, body} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		var document any
		if err := decoder.Decode(&document); err == nil {
			eachFieldInJSON("", "", document, visit)
		}
	}
}

// eachFieldInJSON names each value by the nearest key above it that speaks of recipients, or else by its own.
func eachFieldInJSON(name, key string, value any, visit func(field)) {
	switch value := value.(type) {
	case string:
		visit(field{name: name, key: key, value: value})
	case json.Number:
		visit(field{name: name, key: key, value: value.String()})
	case []any:
		for _, item := range value {
			eachFieldInJSON(name, key, item, visit)
		}
	case map[string]any:
		name = cmp.Or(recipientLabel(value), name)
		for _, innerKey := range slices.Sorted(maps.Keys(value)) {
			innerName := innerKey
			if speaksOfRecipients(name) && !speaksOfRecipients(innerKey) {
				innerName = name
			}
			eachFieldInJSON(innerName, innerKey, value[innerKey], visit)
		}
	}
}

func speaksOfRecipients(name string) bool { return words.Any(words.Split(name), recipientWords) }

// labelKeys hold the name of a field as a value, as in {"Name": "Bcc", "Value": …} and {"type": "bcc", "email": …}.
var labelKeys = []string{"type", "Name", "name"}

// recipientLabel returns the kind of recipient that an object says it is, if it does.
func recipientLabel(object map[string]any) string {
	for _, key := range labelKeys {
		if label, ok := object[key].(string); ok && words.Any([]string{strings.ToLower(label)}, recipientWords) {
			return label
		}
	}
	return ""
}
