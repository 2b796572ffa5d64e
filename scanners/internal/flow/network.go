package flow

import (
	"cmp"
	"net/url"
	"strings"

	"vet.invalid/vet/internal/network/site"
)

// isConnector reports whether a library's function makes a request, a socket or a client.
func isConnector(ref string) bool {
	if connectors[ref] {
		return true
	}
	library, member, hasMember := strings.Cut(ref, ".")
	return networkLibraries[library] && (!hasMember || senders[strings.ToLower(member)])
}

// send records a call that puts its arguments on a connection, and returns the connection as the call leaves it.
func (a *analysis) send(c call, conn *value) *value {
	fact := Fact{Host: conn.host}
	// Once a connection leads somewhere, a word such as "notes.txt" is data, and only a URL names another host.
	if host, from := destination(c.arguments, conn.host == ""); host != "" {
		fact.Host = host
		fact.HostIsDecoded = from.taint.Has(Decoded)
	}
	payload := derivedWithout(Downloaded, c.arguments...)
	// To resolve a literal address takes no query.
	resolvesLocally := resolvers[c.name] && site.IsAddress(fact.Host)
	if payload.taint.Has(secrets) || fact.Host != "" && !resolvesLocally {
		a.record(Sends, payload, fact)
	}
	if c.name == "urlretrieve" {
		a.noteWrite(c.second(), conn)
	}
	if strings.HasPrefix(c.name, "connect") {
		conn.host = fact.Host
	}
	// A request may be built in one call and sent in another.
	return &value{taint: conn.taint, host: cmp.Or(fact.Host, c.first().host)}
}

// destination returns the host that a call's arguments name, if any, and the value that names it.
func destination(arguments []*value, allowBare bool) (string, *value) {
	for _, argument := range arguments {
		if host, from := hostIn(argument, allowBare); host != "" {
			return host, from
		}
		// What follows a URL is its payload, even when that looks like a host.
		if argument.taint.Has(secrets) || strings.Contains(argument.text, "/") {
			break
		}
	}
	return "", nil
}

// hostIn looks for a host in a value, then in its first item as in (host, port), or else in a field such as url.
func hostIn(v *value, allowBare bool) (string, *value) {
	const levels = 3
	for range levels {
		if host := HostOf(v.text, allowBare); host != "" {
			return host, v
		}
		if len(v.items) > 0 {
			v = v.items[0]
		} else {
			v = v.field(hostFields...)
		}
	}
	return "", nil
}

// HostOf returns the host of a URL, or with allowBare also of a text such as "db.test:5432".
// Where only the end of the name is known, it returns that end.
func HostOf(text string, allowBare bool) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	switch {
	case isURL && !strings.ContainsAny(scheme, " /?"):
		return leadingHost(rest)
	case !isURL && allowBare:
		return leadingHost(text)
	}
	return ""
}

// leadingHost returns the host at the start of a text such as "user@db.test:5432/notes".
func leadingHost(text string) string {
	if end := strings.IndexAny(text, "/?#"); end >= 0 {
		text = text[:end]
	}
	text = afterLast(text, Hole+".")
	text = afterLast(text, "@")
	text, _, _ = strings.Cut(text, Hole)
	address, err := url.Parse("//" + text)
	if err != nil {
		return ""
	}
	const longestHost = 253
	host := strings.ToLower(address.Hostname())
	if len(host) > longestHost || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "" {
		return ""
	}
	host = strings.Trim(host, ".")
	if !strings.ContainsAny(host, ".:") {
		return "" // any word could pass for a name with one label
	}
	return host
}

// afterLast returns what follows the last separator in text, or all of text if it has none.
func afterLast(text, separator string) string {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[i+len(separator):]
	}
	return text
}
