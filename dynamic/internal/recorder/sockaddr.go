package recorder

import (
	"bytes"
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// familySize is the length of the field that every struct sockaddr starts with.
const familySize = 2

func familyOf(sockaddr []byte) uint16 { return binary.NativeEndian.Uint16(sockaddr) }

// unixAddress decodes a struct sockaddr_un. An abstract name, which starts with a zero byte, is given an "@".
func unixAddress(sockaddr []byte) string {
	name := sockaddr[familySize:]
	if len(name) > 0 && name[0] == 0 {
		return "@" + string(bytes.TrimRight(name[1:], "\x00"))
	}
	file, _, _ := bytes.Cut(name, []byte{0})
	return string(file)
}

// inetAddress decodes a struct sockaddr_in (family, port, address) or sockaddr_in6 (family, port, flow, address).
// It returns false for any other, and for one that is cut short.
func inetAddress(sockaddr []byte, sending bool) (netip.AddrPort, bool) {
	family := familyOf(sockaddr)
	if sending && family == unix.AF_UNSPEC {
		family = unix.AF_INET // UDP sends to an address of no family as if it were IPv4
	}
	var address netip.Addr
	switch {
	case family == unix.AF_INET && len(sockaddr) >= 8:
		address = netip.AddrFrom4([4]byte(sockaddr[4:8]))
	case family == unix.AF_INET6 && len(sockaddr) >= 24:
		address = netip.AddrFrom16([16]byte(sockaddr[8:24])).Unmap()
	default:
		return netip.AddrPort{}, false
	}
	port := binary.BigEndian.Uint16(sockaddr[familySize:])
	return netip.AddrPortFrom(address, port), true
}
