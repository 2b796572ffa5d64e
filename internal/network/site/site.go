// Package site groups hosts by who registered them.
package site

import (
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Of returns the registered domain of a host: "example.co.uk" for "api.example.co.uk". An address is its own site.
func Of(host string) string {
	if IsAddress(host) {
		return host
	}
	if registered, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return registered
	}
	return host
}

// Owner returns the label that names a host's owner: "example" for "api.example.co.uk".
// A suffix that a company shares out to its customers belongs to that company, so any S3 bucket gives "amazonaws".
func Owner(host string) string {
	suffix, byICANN := publicsuffix.PublicSuffix(host)
	for !byICANN && strings.Contains(suffix, ".") {
		_, parent, _ := strings.Cut(suffix, ".")
		suffix, byICANN = publicsuffix.PublicSuffix(parent)
	}
	rest := strings.TrimSuffix(host, "."+suffix)
	return rest[strings.LastIndexByte(rest, '.')+1:]
}

// IsAddress reports whether host is a literal address rather than a name.
func IsAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// IsLoopback reports whether host is an address of the machine itself.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

// IsInternal reports whether a host, by its spelling alone, is this machine or inside a company: an address that is
// not public, localhost, or a number such as 2130706433 or 0x7f.1, which many programs read as an address.
func IsInternal(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return !IsPublic(address)
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last == "localhost" || last == "" || last[0] >= '0' && last[0] <= '9'
}

// IsSafeForTokens reports whether what is sent to a URL is encrypted, or stays on this machine.
func IsSafeForTokens(address *url.URL) bool {
	isLocal := address.Hostname() == "localhost" || IsLoopback(address.Hostname())
	return address.Scheme == "https" && address.Host != "" || address.Scheme == "http" && isLocal
}
