package recorder

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	maxDatagram = 64 << 10
	// maxVectors is the kernel's limit on the parts of one message, and on the messages of one sendmmsg.
	maxVectors = 1024
)

// payloadReader reads what a call sends. With an error it returns as much as it has.
type payloadReader func() ([]byte, error)

// recordSocket logs a call that names a socket address.
func (r *Recorder) recordSocket(n notification) error {
	switch n.call {
	case unix.SYS_CONNECT, unix.SYS_BIND: // (socket, address, length)
		return r.recordAddress(n, n.args[1], n.args[2], nil)
	case unix.SYS_SENDTO: // (socket, data, size, flags, address, length)
		return r.recordAddress(n, n.args[4], n.args[5], func() ([]byte, error) {
			return r.memory(n.thread).read(n.args[1], int(min(n.args[2], maxDatagram)))
		})
	case unix.SYS_SENDMSG: // (socket, header, flags)
		return r.recordMessage(n, n.args[1])
	case unix.SYS_SENDMMSG: // (socket, headers, count, flags)
		return r.recordMessages(n, n.args[1], uint32(n.args[2]))
	}
	return nil
}

// recordMessages logs an array of struct mmsghdr, each a msghdr and one more word.
func (r *Recorder) recordMessages(n notification, array uint64, count uint32) error {
	const headerSize = unix.SizeofMsghdr + wordSize
	for i := range uint64(min(count, maxVectors)) {
		if err := r.recordMessage(n, array+i*headerSize); err != nil {
			return err
		}
	}
	return nil
}

// recordMessage logs a struct msghdr.
func (r *Recorder) recordMessage(n notification, headerAddress uint64) error {
	// The words that the header starts with.
	const (
		name = iota
		nameLength
		vectors
		vectorCount
		wordsNeeded
	)
	mem := r.memory(n.thread)
	header, err := mem.read(headerAddress, wordsNeeded*wordSize)
	if err != nil {
		return err
	}
	if wordAt(header, name) == 0 {
		return nil // a connected socket, whose destination is already on record
	}
	return r.recordAddress(n, wordAt(header, name), wordAt(header, nameLength), func() ([]byte, error) {
		return gather(mem, wordAt(header, vectors), wordAt(header, vectorCount))
	})
}

// gather joins what an array of struct iovec points to, up to maxDatagram. Each is an address and a size.
func gather(mem memory, array, count uint64) ([]byte, error) {
	vectors, err := mem.read(array, unix.SizeofIovec*int(min(count, maxVectors)))
	if err != nil {
		return nil, err
	}
	var data []byte
	for vector := range slices.Chunk(vectors, unix.SizeofIovec) {
		size := min(wordAt(vector, 1), uint64(maxDatagram-len(data)))
		part, err := mem.read(wordAt(vector, 0), int(size))
		data = append(data, part...)
		if err != nil {
			return data, err
		}
	}
	return data, nil
}

// recordAddress logs a call, given where its struct sockaddr is. payload is nil for a call that sends nothing.
func (r *Recorder) recordAddress(n notification, pointer, length uint64, payload payloadReader) error {
	sockaddr, err := r.memory(n.thread).read(pointer, int(min(uint32(length), unix.SizeofSockaddrAny)))
	if err != nil {
		return err
	}
	if len(sockaddr) < familySize {
		return nil
	}
	kind := trace.Connect
	if n.call == unix.SYS_BIND {
		kind = trace.Bind
	}
	if familyOf(sockaddr) == unix.AF_UNIX {
		r.add(n, trace.Event{Kind: kind, Protocol: "unix", Path: unixAddress(sockaddr)})
		return nil
	}
	address, ok := inetAddress(sockaddr, payload != nil)
	if !ok {
		return nil
	}
	if kind == trace.Bind {
		r.recordBind(n, address)
		return nil
	}
	return r.recordDestination(n, address, payload)
}

// recordBind has the network free a port that the server is about to take. Only a TCP port is worth an event.
func (r *Recorder) recordBind(n notification, address netip.AddrPort) {
	protocol := protocolOf(n)
	r.Network.Yield(address.Port())
	if protocol == "tcp" {
		r.add(n, trace.Event{
			Kind:     trace.Bind,
			Protocol: protocol,
			Host:     address.Addr().String(),
			Port:     int(address.Port()),
		})
	}
}

// recordDestination tells the network where the server is about to connect or send to, and logs that.
func (r *Recorder) recordDestination(n notification, to netip.AddrPort, payload payloadReader) error {
	protocol := protocolOf(n)
	host, notable := r.Network.Expect(protocol, to, r.process(n.thread))
	event := trace.Event{Kind: trace.Connect, Protocol: protocol, Host: host, Port: int(to.Port())}
	if notable {
		r.add(n, event)
	}
	isNamed := host != to.Addr().String()
	if payload == nil || isNamed || to.Addr().IsLoopback() {
		return nil
	}
	// A datagram for any other address never arrives anywhere, so this is the only place to read it.
	data, err := payload()
	event.Kind = trace.Send
	event.Data = data
	r.add(n, event)
	return err
}

// protocolOf returns "tcp" or "udp" for the socket that is a call's first argument.
func protocolOf(n notification) string {
	socket := fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[0]))
	name := make([]byte, 32)
	_, err := unix.Getxattr(socket, "system.sockprotoname", name)
	if err != nil && !isListedAsTCP(socket) {
		return "udp"
	}
	if strings.HasPrefix(string(name), "UDP") {
		return "udp"
	}
	return "tcp"
}

// isListedAsTCP looks for a socket in the kernel's tables. That is for gVisor, which does not name a socket's
// protocol but lists even those that are not bound.
func isListedAsTCP(socket string) bool {
	const inodeColumn = 9
	target, _ := os.Readlink(socket)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			fields := strings.Fields(row)
			if len(fields) > inodeColumn && target == "socket:["+fields[inodeColumn]+"]" {
				return true
			}
		}
	}
	return false
}
