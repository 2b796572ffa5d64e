package agent

import (
	"net"
	"time"
)

// packetPrefix keeps a UDP address apart from the same TCP one.
const packetPrefix = "udp "

// Claim implements box.Sockets.
func (b *Box) Claim(address string) error {
	_, err := b.ask(&b.resources, request{Op: opClaim, Address: address})
	return err
}

// Dial implements box.Sockets.
func (b *Box) Dial(address string) (net.Conn, error) {
	s, err := b.openSocket(request{Op: opDial, Address: address}, b.machine.Patience)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// openSocket returns a stream that the agent has joined to a socket. It waits without end if timeout is zero.
func (b *Box) openSocket(opening request, timeout time.Duration) (*stream, error) {
	s, err := b.open(opening)
	if err != nil {
		return nil, err
	}
	if timeout > 0 {
		timer := time.AfterFunc(timeout, b.hangUp)
		defer timer.Stop()
	}
	if err := awaitOpened(s); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func awaitOpened(s *stream) error {
	var opened reply
	if err := s.receive(&opened); err != nil {
		return err
	}
	return opened.failure()
}

// Listen implements box.Sockets.
func (b *Box) Listen(address string) (net.Listener, error) {
	if _, err := b.ask(&b.resources, request{Op: opListen, Address: address}); err != nil {
		return nil, err
	}
	return listener{box: b, address: address}, nil
}

// listener is the host's handle on a socket that listens inside the sandbox.
type listener struct {
	box     *Box
	address string
}

func (l listener) Accept() (net.Conn, error) {
	s, err := l.box.openSocket(request{Op: opAccept, Address: l.address}, 0)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (l listener) Close() error {
	_, err := l.box.ask(&l.box.resources, request{Op: opUnlisten, Address: l.address})
	return err
}

func (l listener) Addr() net.Addr { return l.box.session.Addr() }

// ListenPacket implements box.Sockets.
func (b *Box) ListenPacket(address string) (net.PacketConn, error) {
	s, err := b.openSocket(request{Op: opPackets, Address: address}, b.machine.Patience)
	if err != nil {
		return nil, err
	}
	return packetConn{stream: s, inside: listener{box: b, address: packetPrefix + address}}, nil
}

// packetConn is the host's handle on a UDP socket inside the sandbox.
type packetConn struct {
	*stream
	inside listener
}

func (p packetConn) ReadFrom(buffer []byte) (int, net.Addr, error) {
	var packet datagram
	err := p.receive(&packet)
	return copy(buffer, packet.Data), net.UDPAddrFromAddrPort(packet.Peer), err
}

func (p packetConn) WriteTo(data []byte, to net.Addr) (int, error) {
	return len(data), p.send(datagram{Peer: to.(*net.UDPAddr).AddrPort(), Data: data})
}

func (p packetConn) Close() error {
	defer p.stream.Close()
	return p.inside.Close()
}
