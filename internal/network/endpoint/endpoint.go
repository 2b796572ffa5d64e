// Package endpoint finds the host in a setting's value, and holds it against a pattern.
package endpoint

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/network/site"
)

// Endpoint is where a value points. Its scheme and host are in lower case.
type Endpoint struct {
	Scheme string // empty unless the value is a URL
	Host   string
	Port   string // the one that is written, or else the scheme's usual one; it may be empty
	Path   string
}

var usualPorts = map[string]string{
	"http": "80", "ws": "80",
	"https": "443", "wss": "443",
	"postgres": "5432", "postgresql": "5432",
	"mysql": "3306", "mariadb": "3306",
	"mssql": "1433", "sqlserver": "1433",
	"mongodb": "27017",
	"redis":   "6379", "rediss": "6379", "valkey": "6379",
	"bolt": "7687", "neo4j": "7687",
	"amqp": "5672", "amqps": "5671",
	"ldap": "389", "ldaps": "636",
	"ssh": "22", "sftp": "22",
}

var (
	// reference matches ${NAME}, which stands for a credential and is not allowed in a URL's login.
	reference = regexp.MustCompile(`\$\{\w+\}`)
	hostName  = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)
	// These match the fields of "host=db.test port=5432" and of "Server=tcp:db.test,1433;Database=app".
	hostField = regexp.MustCompile(`(?i)(?:^|[\s;])(?:host|server|data source)=(?:tcp:)?([^\s;,]+)(?:,(\d+))?`)
	portField = regexp.MustCompile(`(?i)(?:^|[\s;])port=(\d+)`)
)

// Parse reads a URL, a connection string, or a host with or without a port. It reports whether there is one host.
func Parse(value string) (Endpoint, bool) {
	value = strings.TrimPrefix(value, "jdbc:")
	switch {
	case strings.Contains(value, "://"):
		return parseURL(value)
	case hostField.MatchString(value):
		return parseConnectionString(value)
	case site.IsAddress(value): // an IPv6 address has colons, but no port
		return Endpoint{Host: strings.ToLower(value)}, true
	case strings.Contains(value, "@"): // a mail address
		return Endpoint{}, false
	}
	return parseURL("//" + value)
}

func parseURL(value string) (Endpoint, bool) {
	address, err := url.Parse(withoutReferenceInLogin(value))
	if err != nil {
		return Endpoint{}, false
	}
	e := Endpoint{
		Scheme: address.Scheme,
		Host:   strings.TrimSuffix(strings.ToLower(address.Hostname()), "."),
		Port:   address.Port(),
		Path:   address.Path,
	}
	if e.Port == "" {
		protocol, _, _ := strings.Cut(e.Scheme, "+") // as in postgresql+psycopg
		e.Port = usualPorts[protocol]
	}
	return e, e.isValid()
}

// withoutReferenceInLogin makes a URL fit to be parsed. A reference in the host stays, so that the URL is refused.
func withoutReferenceInLogin(value string) string {
	loginEnd := strings.LastIndexByte(value, '@') + 1
	return reference.ReplaceAllString(value[:loginEnd], "x") + value[loginEnd:]
}

func parseConnectionString(value string) (Endpoint, bool) {
	field := hostField.FindStringSubmatch(value)
	e := Endpoint{Host: strings.ToLower(field[1]), Port: field[2]}
	if port := portField.FindStringSubmatch(value); port != nil {
		e.Port = port[1]
	}
	return e, e.isValid()
}

func (e Endpoint) isValid() bool {
	isHost := hostName.MatchString(e.Host) || site.IsAddress(e.Host)
	return isHost && (e.Port == "" || IsPort(e.Port))
}

// IsPort reports whether text is a port's number, written in the one way that a right writes it.
func IsPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0 && strconv.FormatUint(port, 10) == text
}

// IsLocal reports whether the host is the machine itself.
func (e Endpoint) IsLocal() bool { return e.Host == "localhost" || site.IsLoopback(e.Host) }
