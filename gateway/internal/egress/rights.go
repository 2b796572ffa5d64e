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

// Refusal is why a destination was blocked, and the right that would allow it, if there is one.
type Refusal struct{ Reason, Right string }

func (r *Refusal) Error() string { return r.Reason }

// notApproved returns the refusal of a HOST:PORT that no right covers.
func notApproved(destination string) *Refusal {
	return &Refusal{Reason: "it is not approved", Right: "network=" + destination}
}

// anyPort asks whether a name may be looked up at all.
const anyPort = 0

// allows reports whether a right that has not expired covers a host and port.
func (r Rights) allows(host string, port uint16, now time.Time) bool {
	for _, right := range r.Network {
		expiry, expires := r.Expires["network="+right]
		inForce := !expires || now.Before(expiry)
		if inForce && covers(right, host, port) {
			return true
		}
	}
	return false
}

// covers reports whether a right, such as "*.cdn.test:443", covers a host and port.
// A wildcard never covers a literal address or localhost, which must be named.
func covers(right, host string, port uint16) bool {
	pattern, grantedPort, _ := net.SplitHostPort(strings.ToLower(right))
	if port != anyPort && grantedPort != strconv.Itoa(int(port)) {
		return false
	}
	if strings.Contains(pattern, "*") && (site.IsAddress(host) || host == "localhost") {
		return false
	}
	return matches(pattern, host)
}

// matches reports whether a host, in lower case, fits a pattern, in any case.
func matches(pattern, host string) bool {
	pattern = strings.ToLower(pattern)
	switch {
	case pattern == host || pattern == "*":
		return true
	case strings.HasPrefix(pattern, "*."):
		return strings.HasSuffix(host, pattern[1:])
	default:
		return pattern == "localhost" && host == "127.0.0.1"
	}
}

// nextExpiry returns the time at which a host and port cease to be allowed, or the zero time if they never do.
func (r Rights) nextExpiry(host string, port uint16, now time.Time) time.Time {
	var earliest time.Time
	for _, expiry := range r.Expires {
		endsAccess := expiry.After(now) && !r.allows(host, port, expiry)
		if endsAccess && (earliest.IsZero() || expiry.Before(earliest)) {
			earliest = expiry
		}
	}
	return earliest
}

// checkAddress returns a *Refusal if an approved host may not be reached at an address that it resolved to.
// Whoever controls a name could otherwise point it into the company's network.
func (r Rights) checkAddress(host string, address netip.Addr) error {
	isNamedOutright := host == address.Unmap().String() || host == "localhost"
	mayBePrivate := slices.ContainsFunc(r.Private, func(pattern string) bool { return matches(pattern, host) })
	if isNamedOutright || mayBePrivate || site.IsPublic(address) {
		return nil
	}
	return &Refusal{
		Reason: fmt.Sprintf("it resolves to %s, which is not a public address", address),
		Right:  "private=" + host,
	}
}
