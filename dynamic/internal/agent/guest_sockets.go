package agent

import (
	"io"
	"net"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func (g *guest) listen(address string) error {
	listener, err := g.box.Listen(address)
	if err != nil {
		return err
	}
	g.listeners.Store(address, listener)
	return nil
}

func (g *guest) unlisten(address string) {
	if socket, known := g.listeners.LoadAndDelete(address); known {
		_ = socket.(io.Closer).Close()
	}
}

// dialOrAccept returns the connection inside the sandbox that a stream was opened for.
func (g *guest) dialOrAccept(opening request) (net.Conn, error) {
	if opening.Op == opDial {
		return g.box.Dial(opening.Address)
	}
	listener, known := g.listeners.Load(opening.Address)
	if !known {
		return nil, net.ErrClosed
	}
	return listener.(net.Listener).Accept()
}

// serveConnection copies bytes both ways between a stream and a TCP connection inside the sandbox.
func (g *guest) serveConnection(s *stream, opening request) {
	conn, connErr := g.dialOrAccept(opening)
	g.log.Touch()
	sendErr := s.send(replyFor(connErr))
	if connErr != nil || sendErr != nil {
		return
	}
	defer conn.Close()
	var toHost sync.WaitGroup
	defer toHost.Wait()
	g.forwarding.Add(1)
	toHost.Go(func() {
		defer g.forwarding.Add(-1)
		_, _ = io.Copy(s, activityReader{reader: conn, log: g.log})
		_ = s.CloseWrite()
	})
	_, _ = io.Copy(conn, activityReader{reader: s, log: g.log})
	_ = conn.(*net.TCPConn).CloseWrite()
}

// activityReader notes each read as activity, so that a server does not seem idle while its bytes are on their way.
type activityReader struct {
	reader io.Reader
	log    *trace.Log
}

func (a activityReader) Read(data []byte) (int, error) {
	defer a.log.Touch()
	return a.reader.Read(data)
}

// awaitLastBytes lets what a command sent before its end reach the host.
func (g *guest) awaitLastBytes() {
	const timeout = 20 * time.Second
	began := time.Now()
	for g.forwarding.Load() > 0 {
		if time.Since(began) > timeout {
			g.log.Lose(1)
			break
		}
		time.Sleep(time.Millisecond)
	}
	if g.isJob && g.box.Ending().Reason == sandbox.Exited {
		select {
		case <-g.outputSent:
		case <-time.After(timeout):
		}
	}
}

// servePackets carries datagrams both ways between a stream and a new UDP socket inside the sandbox.
func (g *guest) servePackets(s *stream, address string) {
	socket, err := g.box.ListenPacket(address)
	if err != nil {
		_ = s.send(replyFor(err))
		return
	}
	g.listeners.Store(packetPrefix+address, socket)
	if s.send(reply{}) != nil {
		return
	}
	go deliverPackets(s, socket)
	buffer := make([]byte, 64<<10)
	for {
		size, from, err := socket.ReadFrom(buffer)
		g.log.Touch()
		if err != nil {
			return
		}
		if s.send(datagram{Peer: from.(*net.UDPAddr).AddrPort(), Data: buffer[:size]}) != nil {
			return
		}
	}
}

// deliverPackets sends the host's datagrams from a socket, until the stream ends.
func deliverPackets(s *stream, socket net.PacketConn) {
	for {
		var packet datagram
		if s.receive(&packet) != nil {
			return
		}
		_, _ = socket.WriteTo(packet.Data, net.UDPAddrFromAddrPort(packet.Peer))
	}
}
