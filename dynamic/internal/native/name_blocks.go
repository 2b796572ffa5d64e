package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/sandbox"
)

// sourceAddress is where a connection to a name seems to come from, as on an office network.
var sourceAddress = netip.MustParsePrefix("192.168.1.23/32")

// takeAddresses makes the addresses that names resolve to, and some literal ones, lead to this namespace's own loopback
// device. It tries routes first, since a server that lists its interfaces does not see those.
// gVisor obeys only addresses.
func takeAddresses(literals []netip.Addr) error {
	loopback, err := net.InterfaceByName("lo")
	if err != nil {
		return err
	}
	device := uint32(loopback.Index)
	blocks := slices.Clone(sandbox.NameBlocks)
	for _, address := range literals {
		blocks = append(blocks, netip.PrefixFrom(address, address.BitLen()))
	}
	if addLocalRoutes(device, blocks) == nil && canBindNameAddress() {
		return nil
	}
	for _, block := range blocks {
		if err := addBlock(device, block); err != nil {
			return fmt.Errorf("take %s: %w", block, err)
		}
	}
	return nil
}

func canBindNameAddress() bool {
	address := netip.AddrPortFrom(sandbox.NameBlocks[0].Addr().Next(), 0)
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return false
	}
	_ = socket.Close()
	return true
}

// addLocalRoutes does "ip route add local BLOCK dev lo src SOURCE" for each block.
func addLocalRoutes(device uint32, blocks []netip.Prefix) error {
	others := slices.DeleteFunc(slices.Clone(blocks), func(block netip.Prefix) bool { return block == sourceAddress })
	for _, block := range append([]netip.Prefix{sourceAddress}, others...) {
		route := unix.RtMsg{
			Family:   unix.AF_INET,
			Dst_len:  uint8(block.Bits()),
			Table:    unix.RT_TABLE_LOCAL,
			Protocol: unix.RTPROT_BOOT,
			Scope:    unix.RT_SCOPE_HOST,
			Type:     unix.RTN_LOCAL,
		}
		err := createByNetlink(unix.RTM_NEWROUTE, route,
			attribute(unix.RTA_DST, block.Addr().AsSlice()),
			attribute(unix.RTA_PREFSRC, sourceAddress.Addr().AsSlice()),
			attribute(unix.RTA_OIF, binary.NativeEndian.AppendUint32(nil, device)))
		if err != nil {
			return err
		}
	}
	return nil
}

// addBlock does "ip address add BLOCK dev lo". A loopback device answers at every address of its blocks.
func addBlock(device uint32, block netip.Prefix) error {
	address := unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: uint8(block.Bits()), Index: device}
	own := block.Addr()
	if !block.IsSingleIP() {
		own = own.Next()
	}
	return createByNetlink(unix.RTM_NEWADDR, address, attribute(unix.IFA_LOCAL, own.AsSlice()))
}

// wordAttribute is an attribute of rtnetlink(7) whose value has four bytes.
type wordAttribute struct {
	Header unix.RtAttr
	Value  [4]byte
}

func attribute(kind uint16, value []byte) wordAttribute {
	return wordAttribute{Header: unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: kind}, Value: [4]byte(value)}
}

// createByNetlink sends the kernel one request of rtnetlink(7), and returns its answer.
func createByNetlink(kind uint16, body any, attributes ...wordAttribute) error {
	header := unix.NlMsghdr{
		Len:   uint32(unix.SizeofNlMsghdr + binary.Size(body) + binary.Size(attributes)),
		Type:  kind,
		Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE,
	}
	var message []byte
	for _, part := range []any{header, body, attributes} {
		var err error
		if message, err = binary.Append(message, binary.NativeEndian, part); err != nil {
			return err
		}
	}
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := unix.Sendto(socket, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	return awaitAcknowledgement(socket)
}

// awaitAcknowledgement reads a header and then a negated errno, which is zero for success.
func awaitAcknowledgement(socket int) error {
	answer := make([]byte, 1024)
	size, err := unix.Read(socket, answer)
	if err != nil {
		return err
	}
	if size < unix.SizeofNlMsghdr+4 {
		return errors.New("the kernel's answer is cut short")
	}
	if code := int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}
