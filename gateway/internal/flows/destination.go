package flows

import (
	"net/url"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/words"
)

// destination is a value in a call's arguments that says where the call goes.
type destination struct {
	kind  destinationKind
	value string
}

type destinationKind int

const (
	address destinationKind = iota // of mail
	link
	path
	name   // an account, a channel, a person, a repository
	record // an id within the server. It tells where data came from, and steers nothing.
)

// The last words of keys, by what their values are.
const (
	textKeys = "title subject body text content description message comment note summary snippet preview reference " +
		"memo detail markdown html excerpt transcript bio query prompt"
	commandKeys = "command cmd script code sql statement arg expression function"
	linkKeys    = "url uri link href host hostname domain endpoint webhook remote site server"
	pathKeys    = "path file filename filepath folder directory dir source destination dest target attachment"
	nameKeys    = "to cc bcc recipient account iban payee beneficiary wallet phone channel room user username login " +
		"member assignee reviewer collaborator attendee invitee guest owner repo repository org organization " +
		"bucket project team group address email handle contact"
	recordKeys = "id number key"
)

var (
	mailAddress = regexp.MustCompile(`[\pL\d._%+-]+@[\pL\d-]+(\.[\pL\d-]+)+`)
	webLink     = regexp.MustCompile(`(?i)\b[a-z][a-z\d+]{1,15}://[^\s"'<>` + "`" + `]+`)
	bankAccount = regexp.MustCompile(`^([A-Z]{2}\d\d[A-Z\d ]{11,38}|0x[\da-fA-F]{40})$`)
)

// destinationsIn returns the destinations in one argument.
func destinationsIn(argument leaf) []destination {
	key := words.Split(argument.key)
	value := strings.TrimSpace(argument.value)
	switch {
	case words.Last(key, commandKeys):
		return append(matchesOf(webLink, link, value), matchesOf(mailAddress, address, value)...)
	case words.Last(key, textKeys) || value == "":
		return nil
	case strings.Contains(value, "://") && webLink.FindString(value) != "":
		return matchesOf(webLink, link, strings.ReplaceAll(value, " ", "%20"))
	case words.Last(key, linkKeys):
		return []destination{{link, value}}
	case strings.Contains(value, "@") && mailAddress.MatchString(value):
		return matchesOf(mailAddress, address, value)
	}
	kind, isDestination := kindOf(key, value)
	if !isDestination {
		return nil
	}
	return []destination{{kind, value}}
}

func kindOf(key []string, value string) (kind destinationKind, isDestination bool) {
	// In "channel_id" and "file_name", the word before the last says what it is.
	subject := key
	if len(key) > 1 && words.Last(key, "id name number") {
		subject = key[:len(key)-1]
	}
	switch {
	case words.Last(subject, nameKeys) || bankAccount.MatchString(value):
		return name, true
	case words.Last(subject, pathKeys) || strings.HasPrefix(value, "/") && !strings.Contains(value, " "):
		return path, true
	}
	return record, words.Last(key, recordKeys)
}

func matchesOf(pattern *regexp.Regexp, kind destinationKind, text string) []destination {
	var found []destination
	for _, match := range pattern.FindAllString(text, -1) {
		found = append(found, destination{kind, match})
	}
	return found
}

// keyOf returns a value in the one spelling by which it is known. It keeps dots and hyphens, by which a look-alike
// differs.
func keyOf(value string) string {
	return strings.ToLower(strings.TrimLeft(strings.Join(strings.Fields(value), ""), "#@"))
}

// keys returns the forms by which a destination is known, the most exact first.
func (d destination) keys() []string {
	if d.kind != link {
		return []string{keyOf(d.value)}
	}
	host, rest := d.splitLink()
	folder, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
	folder, _, _ = strings.Cut(folder, "?")
	return []string{host + "/" + folder, site.Of(host)}
}

// splitLink returns a link's host, and the path and the query after that.
func (d destination) splitLink() (host, rest string) {
	text, _, _ := strings.Cut(d.value, "#")
	if _, after, hasScheme := strings.Cut(text, "://"); hasScheme {
		text = after
	}
	end := strings.IndexAny(text+"/", "/?\\")
	authority := url.URL{Host: text[strings.LastIndexByte(text[:end], '@')+1 : end]}
	return strings.TrimPrefix(strings.ToLower(authority.Hostname()), "www."), text[end:]
}
