package agent

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/yamux"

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
	isJob      bool
	outputSent chan struct{}
	unread     atomic.Int32
}

// Serve makes the sandbox that the host asks for, and serves it until the host hangs up.
func Serve(conn io.ReadWriteCloser, maker box.Maker) error {
	session, err := yamux.Server(conn, multiplexing())
	if err != nil {
		return err
	}
	g := &guest{maker: maker, outputSent: make(chan struct{})}
	g.log = trace.NewStream(func(event trace.Event) {
		if !utf8.ValidString(event.Path) {
			g.log.Lose(1) // neither JSON nor gVisor's trace points can carry the name
		}
		g.report(report{Event: &event})
	})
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
	case opReachIn:
		g.answer(s, g.reachIn)
	case opStdio:
		defer close(g.outputSent)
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
	g.isJob = !opening.Mode.Notifies()
	created := replyFor(err)
	if created.Kernel = box.Kernel(); s.send(created) != nil || err != nil {
		return
	}
	go func() {
		<-g.box.Ended()
		ending := g.box.Ending()
		g.report(report{Ending: &ending})
	}()
	g.answer(s, g.do)
}

func (g *guest) answer(s *stream, do func(request) reply) {
	for {
		var req request
		if s.receive(&req) != nil {
			return
		}
		answer := do(req)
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
		g.awaitLastBytes()
		return reply{Ending: g.box.Close(), Data: []byte(g.box.Stderr()), Lost: g.log.Lost()}
	default:
		return unknown(req)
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
		return unknown(req)
	}
	return answer
}

func unknown(req request) reply {
	return replyFor(fmt.Errorf("vet-init does not know %q, so it is from another version of vet", req.Op))
}

func (g *guest) report(r report) {
	g.sent.Add(1)
	_ = g.reports.send(r) // if the host is gone, this process is about to end
}

// Expect implements box.Network.
func (g *guest) Expect(protocol string, to netip.AddrPort, by trace.Process) (string, bool) {
	var a answer
	g.report(report{Expect: &destination{protocol, to, by}})
	_ = g.reports.receive(&a)
	return a.Host, a.Notable
}

// Yield implements box.Network.
func (g *guest) Yield(port uint16) {
	g.report(report{Yield: &port})
	_ = g.reports.receive(&answer{})
}
