package recorder

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

const maxDatagram = 64 << 10

func (r *Recorder) recordSocket(n notification) error {
	switch n.call {
	case unix.SYS_CONNECT, unix.SYS_BIND:
		return r.recordAddress(n, n.args[1], n.args[2], nil)
	case unix.SYS_SENDTO:
		return r.recordAddress(n, n.args[4], n.args[5], func() ([]byte, error) {
			return r.memory(n.thread).read(n.args[1], int(min(n.args[2], maxDatagram)))
		})
	case unix.SYS_SENDMSG:
		return r.recordMessage(n, n.args[1])
	case unix.SYS_SENDMMSG:
		const headerSize, kernelLimit = unix.SizeofMsghdr + 8, 1024
		for i := range min(uint64(uint32(n.args[2])), kernelLimit) {
			if err := r.recordMessage(n, n.args[1]+i*headerSize); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordMessage reads a msghdr: name, name length, vectors, vector count.
func (r *Recorder) recordMessage(n notification, address uint64) error {
	mem := r.memory(n.thread)
	header, err := mem.read(address, 32)
	if err != nil {
		return err
	}
	field := func(data []byte, index int) uint64 { return binary.NativeEndian.Uint64(data[8*index:]) }
	if field(header, 0) == 0 {
		return nil // a connected socket, whose destination is already on record
	}
	return r.recordAddress(n, field(header, 0), field(header, 1), func() (data []byte, err error) {
		vectors, err := mem.read(field(header, 2), unix.SizeofIovec*int(min(field(header, 3), 1024)))
		for ; err == nil && len(vectors) > 0; vectors = vectors[unix.SizeofIovec:] {
			var part []byte
			part, err = mem.read(field(vectors, 0), int(min(field(vectors, 1), uint64(maxDatagram-len(data)))))
			data = append(data, part...)
		}
		return data, err
	})
}

func (r *Recorder) recordAddress(n notification, pointer, length uint64, payload func() ([]byte, error)) error {
	raw, err := r.memory(n.thread).read(pointer, int(min(uint32(length), unix.SizeofSockaddrAny)))
	if err != nil || len(raw) < 2 {
		return err
	}
	event := trace.Event{Kind: trace.Connect}
	if n.call == unix.SYS_BIND {
		event.Kind = trace.Bind
	}
	if binary.NativeEndian.Uint16(raw) == unix.AF_UNIX {
		event.Protocol, event.Path = "unix", unixName(raw[2:])
		r.add(n, event)
		return nil
	}
	address, ok := inetAddress(raw, payload != nil)
	if !ok {
		return nil
	}
	event.Protocol, event.Host, event.Port = protocolOf(n), address.Addr().String(), int(address.Port())
	if event.Kind == trace.Bind {
		r.Network.Yield(address.Port())
		if event.Protocol == "tcp" {
			r.add(n, event)
		}
		return nil
	}
	var notable bool
	if event.Host, notable = r.Network.Expect(event.Protocol, address, r.process(n.thread)); notable {
		r.add(n, event)
	}
	// A datagram for any other address never arrives anywhere, so this is the only place to read it.
	if payload != nil && !address.Addr().IsLoopback() {
		event.Kind = trace.Send
		event.Data, err = payload()
		r.add(n, event)
	}
	return err
}

func unixName(raw []byte) string {
	if len(raw) > 0 && raw[0] == 0 {
		return "@" + string(bytes.TrimRight(raw[1:], "\x00"))
	}
	name, _, _ := bytes.Cut(raw, []byte{0})
	return string(name)
}

func inetAddress(raw []byte, sending bool) (netip.AddrPort, bool) {
	var address netip.Addr
	switch family := binary.NativeEndian.Uint16(raw); {
	// UDP sends to an address of no family as if it were IPv4.
	case (family == unix.AF_INET || sending && family == unix.AF_UNSPEC) && len(raw) >= 8:
		address = netip.AddrFrom4([4]byte(raw[4:8]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		address = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	default:
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:])), true
}

func protocolOf(n notification) string {
	socket, name := fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[0])), make([]byte, 32)
	if _, err := unix.Getxattr(socket, "system.sockprotoname", name); err != nil && !isListedAsTCP(socket) || strings.HasPrefix(string(name), "UDP") {
		return "udp"
	}
	return "tcp"
}

// isListedAsTCP is for gVisor, which does not name a socket's protocol but lists even those that are not bound.
func isListedAsTCP(socket string) bool {
	const inodeColumn = 9
	target, _ := os.Readlink(socket)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			if fields := strings.Fields(row); len(fields) > inodeColumn && target == "socket:["+fields[inodeColumn]+"]" {
				return true
			}
		}
	}
	return false
}
