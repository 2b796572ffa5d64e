package endpoint

import (
	"errors"
	"path"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/network/site"
)

// Pattern is a set of endpoints, written as [SCHEME://]HOST[:PORT][/PATH]. A part that is left out matches any.
// Each part is matched by itself, so that no login, path or query can pass for the host.
type Pattern struct {
	scheme, host, port, path string
}

var (
	patternParts = regexp.MustCompile(`^(?:([a-zA-Z*][\w+*-]*)://)?([\w.*?-]+|\[[\da-fA-F:]+\])(?::([\d*?]+))?(/.*)?$`)
	// addressPattern matches a host's pattern that is meant for literal addresses, such as 10.0.*.
	addressPattern = regexp.MustCompile(`^\d[\d.*?]*$`)
)

// ParsePattern reads a pattern.
func ParsePattern(text string) (Pattern, error) {
	parts := patternParts.FindStringSubmatch(text)
	if parts == nil {
		return Pattern{}, errors.New("write it as a host, such as *.example.com, with a port or a scheme if need be")
	}
	return Pattern{
		scheme: strings.ToLower(parts[1]),
		host:   strings.ToLower(strings.Trim(parts[2], "[]")),
		port:   parts[3],
		path:   parts[4],
	}, nil
}

// Host returns the part of the pattern that is for the host.
func (p Pattern) Host() string { return p.host }

// Matches reports whether an endpoint is within the pattern.
func (p Pattern) Matches(e Endpoint) bool {
	switch {
	case p.scheme != "" && !Glob(p.scheme, e.Scheme):
		return false
	case p.port != "" && !Glob(p.port, e.Port):
		return false
	case p.path != "" && !p.matchesPath(e.Path):
		return false
	}
	return p.matchesHost(e.Host)
}

// matchesHost keeps names and addresses apart. As in a right, a wildcard for names never covers an address or
// localhost. And 10.0.* must not cover the name 10.0.example.com.
func (p Pattern) matchesHost(host string) bool {
	switch {
	case p.host == host:
		return true
	case host == "localhost" || strings.HasSuffix(host, ".localhost"):
		return false
	case addressPattern.MatchString(p.host) != site.IsAddress(host):
		return false
	}
	return Glob(p.host, host)
}

func (p Pattern) matchesPath(given string) bool {
	cleaned := path.Clean("/" + given)
	return Glob(p.path, cleaned) || Glob(p.path, cleaned+"/")
}

// Glob reports whether a pattern matches all of a text. In it, * stands for any characters and ? for one.
func Glob(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matches, err := regexp.MatchString("^"+expression+"$", text)
	return err == nil && matches
}
