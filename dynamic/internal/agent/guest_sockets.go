package agent

import (
	"io"
	"net"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func (g *guest) serveConnection(s *stream, opening request) {
	var conn net.Conn
	err := net.ErrClosed
	if opening.Op == opDial {
		conn, err = g.box.Dial(opening.Address)
	} else if listener, known := g.listeners.Load(opening.Address); known {
		conn, err = listener.(net.Listener).Accept()
	}
	if g.log.Touch(); s.send(replyFor(err)) != nil || err != nil {
		return
	}
	defer conn.Close()
	var forward sync.WaitGroup
	defer forward.Wait()
	g.unread.Add(1)
	forward.Go(func() {
		defer g.unread.Add(-1)
		_, _ = io.Copy(s, activity{conn, g.log})
		_ = s.CloseWrite()
	})
	_, _ = io.Copy(conn, activity{s, g.log})
	_ = conn.(*net.TCPConn).CloseWrite()
}

// activity keeps a server from seeming idle while its bytes are on their way.
type activity struct {
	reader io.Reader
	log    *trace.Log
}

func (a activity) Read(data []byte) (int, error) {
	defer a.log.Touch()
	return a.reader.Read(data)
}

// awaitLastBytes lets what a command sent before its end reach the host.
func (g *guest) awaitLastBytes() {
	const patience = 20 * time.Second
	for began := time.Now(); g.unread.Load() > 0; time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			g.log.Lose(1)
			break
		}
	}
	if g.isJob && g.box.Ending().Reason == sandbox.Exited {
		select {
		case <-g.outputSent:
		case <-time.After(patience):
		}
	}
}

func (g *guest) servePackets(s *stream, address string) {
	socket, err := g.box.ListenPacket(address)
	if err == nil {
		g.listeners.Store(packetPrefix+address, socket)
	}
	if s.send(replyFor(err)) != nil || err != nil {
		return
	}
	go func() {
		for d := (datagram{}); s.receive(&d) == nil; d = (datagram{}) {
			_, _ = socket.WriteTo(d.Data, net.UDPAddrFromAddrPort(d.Peer))
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		size, from, err := socket.ReadFrom(buffer)
		if g.log.Touch(); err != nil || s.send(datagram{from.(*net.UDPAddr).AddrPort(), buffer[:size]}) != nil {
			return
		}
	}
}
