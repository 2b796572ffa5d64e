package carry

import (
	"net"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/words"
)

// Part is what a setting holds of the places that a server reaches.
type Part int

// The parts.
const (
	Nothing Part = iota
	Host         // a URL, a connection string or a host
	Label        // one label of a host, as acme is of acme.tickets.test
	Port
)

// labelWords end the name of a setting of which servers make a host's first label.
const labelWords = "subdomain domain tenant region org organization instance site account workspace team company store"

// destination is a network right, or with no port a host that a credential goes to.
type destination struct{ host, port string }

func parseDestination(right string) destination {
	host, port, err := net.SplitHostPort(right)
	if err != nil {
		return destination{host: right}
	}
	return destination{host: host, port: port}
}

func (d destination) String() string {
	if d.port == "" {
		return d.host
	}
	return net.JoinHostPort(d.host, d.port)
}

// PartOf returns what a setting holds, given the server's network rights.
func PartOf(s launch.Setting, network []string) Part {
	name := words.Split(s.Name)
	anyRight := func(holds func(destination) bool) bool {
		return slices.ContainsFunc(network, func(right string) bool { return holds(parseDestination(right)) })
	}
	if words.Last(name, "port") && anyRight(func(d destination) bool { return d.port == s.Value }) {
		return Port
	}
	mayBeLabel := s.MadeUp || words.Last(name, labelWords)
	if mayBeLabel && anyRight(func(d destination) bool { return labelIndex(d.host, s.Value) >= 0 }) {
		return Label
	}
	at, hasHost := endpoint.Parse(s.Value)
	if !hasHost {
		return Nothing
	}
	isReached := anyRight(func(d destination) bool { return isAtOrUnder(d.host, at) })
	isNamedAsHost := words.Last(name, "host hostname domain server address") && strings.Contains(at.Host, ".")
	if at.Scheme != "" || isReached || isNamedAsHost {
		return Host
	}
	return Nothing
}

// isAtOrUnder reports whether a host is an endpoint's own, or a name under it such as api.HOST.
func isAtOrUnder(host string, at endpoint.Endpoint) bool {
	if at.Host == "localhost" && site.IsLoopback(host) { // the harness records the address that it stands for
		return true
	}
	return host == at.Host || strings.Contains(at.Host, ".") && strings.HasSuffix(host, "."+at.Host)
}

// labelIndex returns which label of a host a value is, or -1. Only those before the owner's name count.
func labelIndex(host, value string) int {
	if site.IsAddress(host) {
		return -1
	}
	labels := strings.Split(host, ".")
	owner := max(0, slices.Index(labels, site.Owner(host)))
	return slices.Index(labels[:owner], strings.ToLower(value))
}
