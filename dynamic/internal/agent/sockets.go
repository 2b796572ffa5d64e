package agent

import (
	"net"
	"time"
)

// packetPrefix keeps a UDP address apart from the same TCP one.
const packetPrefix = "udp "

// Claim implements box.Sockets.
func (b *Box) Claim(address string) error {
	_, err := b.reachIn(request{Op: opClaim, Address: address})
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

// openSocket waits without end if patience is zero.
func (b *Box) openSocket(opening request, patience time.Duration) (*stream, error) {
	s, err := b.open(opening)
	if err != nil {
		return nil, err
	}
	if patience > 0 {
		defer time.AfterFunc(patience, b.hangUp).Stop()
	}
	var opened reply
	if err = s.receive(&opened); err == nil {
		err = opened.failure()
	}
	if err != nil {
		_ = s.Close()
	}
	return s, err
}

// Listen implements box.Sockets.
func (b *Box) Listen(address string) (net.Listener, error) {
	if _, err := b.reachIn(request{Op: opListen, Address: address}); err != nil {
		return nil, err
	}
	return listener{b, address}, nil
}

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
	_, err := l.box.reachIn(request{Op: opUnlisten, Address: l.address})
	return err
}

func (l listener) Addr() net.Addr { return l.box.session.Addr() }

// ListenPacket implements box.Sockets.
func (b *Box) ListenPacket(address string) (net.PacketConn, error) {
	s, err := b.openSocket(request{Op: opPackets, Address: address}, b.machine.Patience)
	if err != nil {
		return nil, err
	}
	return packets{s, listener{b, packetPrefix + address}}, nil
}

type packets struct {
	*stream
	inside listener
}

func (p packets) ReadFrom(buffer []byte) (int, net.Addr, error) {
	var d datagram
	err := p.receive(&d)
	return copy(buffer, d.Data), net.UDPAddrFromAddrPort(d.Peer), err
}

func (p packets) WriteTo(data []byte, to net.Addr) (int, error) {
	return len(data), p.send(datagram{to.(*net.UDPAddr).AddrPort(), data})
}

func (p packets) Close() error {
	defer p.stream.Close()
	return p.inside.Close()
}
