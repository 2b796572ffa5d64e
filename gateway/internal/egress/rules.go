package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
)

// Rights are the part of an approval that the proxy enforces.
type Rights reports.Permissions

func matches(pattern, host string) bool {
	return pattern == host || pattern == "*" || strings.HasPrefix(pattern, "*.") && strings.HasSuffix(host, pattern[1:]) ||
		pattern == "localhost" && host == "127.0.0.1"
}

// anyPort asks whether a name may be looked up at all.
const anyPort = 0

// allows reports whether a right that has not expired covers a host and port. No pattern covers a literal address, or localhost.
func (r Rights) allows(host string, port uint16, now time.Time) bool {
	return slices.ContainsFunc(r.Network, func(right string) bool {
		pattern, granted, _ := net.SplitHostPort(strings.ToLower(right))
		expires, ends := r.Expires["network="+right]
		return matches(pattern, host) && (port == anyPort || granted == strconv.Itoa(int(port))) && (!ends || now.Before(expires)) &&
			(!site.IsAddress(host) && host != "localhost" || !strings.Contains(pattern, "*"))
	})
}

// notPublic holds the ranges that netip has no word for.
var notPublic = func() (prefixes []netip.Prefix) {
	for text := range strings.FieldsSeq("0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 168.63.129.16/32 ::/96 64:ff9b:1::/48 2001::/32 fec0::/10") {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
}()

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	// These two carry an IPv4 address, to which a router passes the packet on.
	if raw := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address = netip.AddrFrom4([4]byte(raw[12:]))
	} else if netip.MustParsePrefix("2002::/16").Contains(address) {
		address = netip.AddrFrom4([4]byte(raw[2:6]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}

// checkAddress decides whether an approved host may be reached at an address that it resolved to.
func (r Rights) checkAddress(host string, address netip.Addr) error {
	saysSo := host == address.Unmap().String() || host == "localhost" || slices.ContainsFunc(r.Private, func(pattern string) bool { return matches(strings.ToLower(pattern), host) })
	if !saysSo && !isPublic(address) {
		return &Refusal{Reason: fmt.Sprintf("it resolves to %s, which is not a public address", address), Right: "private=" + host}
	}
	return nil
}

// Refusal is why a destination was blocked, and the right that would allow it, if there is one.
type Refusal struct{ Reason, Right string }

func (r *Refusal) Error() string { return r.Reason }
