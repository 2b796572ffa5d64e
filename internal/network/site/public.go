package site

import (
	"net/netip"
	"slices"
)

// notPublic holds the ranges that are not public, although netip takes them for global unicast.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),        // this network
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
	netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
	netip.MustParsePrefix("240.0.0.0/4"),      // reserved
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
	netip.MustParsePrefix("::/96"),            // IPv4-compatible
	netip.MustParsePrefix("64:ff9b:1::/48"),   // local NAT64
	netip.MustParsePrefix("2001::/32"),        // Teredo
	netip.MustParsePrefix("fec0::/10"),        // site-local
}

// An address in either of these ranges carries an IPv4 address, to which a router passes the packet on.
var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// IsPublic reports whether an address is one of the internet's, and leads into no machine or company.
func IsPublic(address netip.Addr) bool {
	address = finalAddress(address)
	if !address.IsGlobalUnicast() || address.IsPrivate() {
		return false
	}
	return !slices.ContainsFunc(notPublic, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// finalAddress returns the IPv4 address that an IPv6 address leads to, or if there is none, the address itself.
func finalAddress(address netip.Addr) netip.Addr {
	address = address.Unmap().WithZone("")
	raw := address.As16()
	switch {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(raw[2:6]))
	default:
		return address
	}
}
