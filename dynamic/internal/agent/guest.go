package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
)

// guest serves one sandbox to the host.
type guest struct {
	maker      box.Maker
	box        box.Box
	log        *trace.Log
	reports    *stream
	sent       atomic.Int64
	lastActive time.Time
	listeners  sync.Map // by address
	unread     atomic.Int32
}

// Serve makes the sandbox that the host asks for, and serves it until the host hangs up.
func Serve(conn io.ReadWriteCloser, maker box.Maker) error {
	session, err := yamux.Server(conn, multiplexing())
	if err != nil {
		return err
	}
	g := &guest{maker: maker}
	g.log = trace.NewStream(func(event trace.Event) { g.report(report{Event: &event}) })
	for {
		raw, err := session.Accept()
		if err != nil {
			return nil //nolint:nilerr // that is how the host says that it is done
		}
		s := newStream(raw)
		var opening request
		if err := s.receive(&opening); err != nil {
			continue
		}
		if opening.Op == opReports {
			g.reports = s
		} else {
			go g.serveStream(s, opening)
		}
	}
}

func (g *guest) serveStream(s *stream, opening request) {
	defer s.Close()
	switch opening.Op {
	case opControl:
		g.serveControl(s, opening)
	case opStdio:
		stdin, stdout := g.box.Stdio()
		go func() {
			_, _ = io.Copy(stdin, s)
			_ = stdin.Close()
		}()
		_, _ = io.Copy(s, stdout)
	case opPackets:
		g.servePackets(s, opening.Address)
	default:
		g.serveConnection(s, opening)
	}
}

func (g *guest) serveControl(s *stream, opening request) {
	var err error
	g.box, err = g.maker.Create(context.Background(), *opening.Spec, opening.Mode, box.Unlogged{})
	created := replyFor(err)
	var system unix.Utsname
	_ = unix.Uname(&system)
	if created.Kernel = unix.ByteSliceToString(system.Release[:]); s.send(created) != nil || err != nil {
		return
	}
	go func() {
		<-g.box.Ended()
		ending := g.box.Ending()
		g.report(report{Ending: &ending})
	}()
	for {
		var req request
		if s.receive(&req) != nil {
			return
		}
		answer := g.do(req)
		answer.Reports = g.sent.Load()
		_ = s.send(answer)
	}
}

func (g *guest) do(req request) (answer reply) {
	switch req.Op {
	case opLaunch:
		g.log.Enter(req.Moment)
		return replyFor(g.box.Launch(box.Watch{Log: g.log, Network: g, Decoys: req.Paths, Ahead: req.Time}))
	case opEnter:
		g.box.Enter(req.Moment)
	case opSkip:
		g.box.Skip(req.Time)
	case opProcesses:
		answer.Processes = g.box.Processes()
	case opBusy:
		answer.Busy = g.box.Busy()
		active := g.log.LastActivity()
		answer.Active, g.lastActive = active != g.lastActive, active
	case opTerminate:
		g.box.Terminate()
	case opKill:
		g.box.Kill()
	case opDestroy:
		g.box.Destroy()
		g.awaitConnections()
		return reply{Ending: g.box.Close(), Data: []byte(g.box.Stderr()), Lost: g.log.Lost()}
	default:
		return g.reachIn(req)
	}
	return answer
}

// reachIn serves the requests about files and sockets.
func (g *guest) reachIn(req request) (answer reply) {
	switch req.Op {
	case opPlant:
		return replyFor(g.box.Plant(req.Paths[0], req.Data))
	case opPlantLink:
		return replyFor(g.box.PlantLink(req.Paths[0], req.Paths[1]))
	case opRead:
		answer.Data = g.box.ReadFile(req.Paths[0])
	case opFind:
		for _, named := range req.Paths {
			answer.Places = append(answer.Places, g.box.(interface{ Find(string) recorder.Place }).Find(named))
		}
	case opClaim:
		return replyFor(g.box.Claim(req.Address))
	case opListen:
		listener, err := g.box.Listen(req.Address)
		if err == nil {
			g.listeners.Store(req.Address, listener)
		}
		return replyFor(err)
	case opUnlisten:
		if socket, known := g.listeners.LoadAndDelete(req.Address); known {
			_ = socket.(io.Closer).Close()
		}
	default:
		return replyFor(fmt.Errorf("vet-init does not know %q, so it is from another version of vet", req.Op))
	}
	return answer
}

func (g *guest) report(r report) {
	g.sent.Add(1)
	_ = g.reports.send(r) // if the host is gone, this process is about to end
}

// Expect implements recorder.Network.
func (g *guest) Expect(protocol string, to netip.AddrPort, by trace.Process) (string, bool) {
	var a answer
	g.report(report{Expect: &destination{protocol, to, by}})
	_ = g.reports.receive(&a)
	return a.Host, a.Notable
}

// Yield implements recorder.Network.
func (g *guest) Yield(port uint16) {
	g.report(report{Yield: &port})
	_ = g.reports.receive(&answer{})
}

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

// awaitConnections lets the last bytes that a killed server sent reach the host.
func (g *guest) awaitConnections() {
	for began := time.Now(); g.unread.Load() > 0 && time.Since(began) < time.Second; {
		time.Sleep(time.Millisecond)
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
