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

// guest is the agent's side. It serves one sandbox to the host.
type guest struct {
	maker     box.Maker
	box       box.Box
	isJob     bool // the command runs to its end, with no supervisor
	isGuarded bool // the command is an approved server at its real work

	log         *trace.Log // sends each event to the host
	lastActive  time.Time  // the log's last activity, when the host last asked
	reports     *stream
	reportsSent atomic.Int64
	awaiting    sync.Mutex // held from a report until its answer

	listeners  sync.Map      // by address
	forwarding atomic.Int32  // how many connections may still have bytes for the host
	outputSent chan struct{} // closed when all of the command's output has gone to the host
}

// Serve makes the sandbox that the host asks for, and serves it until the host hangs up.
func Serve(conn io.ReadWriteCloser, maker box.Maker) error {
	session, err := yamux.Server(conn, yamuxConfig())
	if err != nil {
		return err
	}
	g := &guest{maker: maker, outputSent: make(chan struct{})}
	g.log = trace.NewStream(g.reportEvent)
	for {
		accepted, err := session.Accept()
		if err != nil {
			return nil //nolint:nilerr // that is how the host says that it is done
		}
		s := newStream(accepted)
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
	case opResources:
		g.serveRequests(s, g.handleResource)
	case opStdio:
		g.serveStdio(s)
	case opPackets:
		g.servePackets(s, opening.Address)
	default:
		g.serveConnection(s, opening)
	}
}

// serveControl creates the sandbox, and then serves the requests about its command.
func (g *guest) serveControl(s *stream, opening request) {
	var createErr error
	g.box, createErr = g.maker.Create(context.Background(), *opening.Spec, opening.Mode, box.Unlogged{})
	g.isJob = !opening.Mode.Notifies()
	g.isGuarded = opening.Mode.Guard
	created := replyFor(createErr)
	created.Kernel = box.Kernel()
	sendErr := s.send(created)
	if createErr != nil || sendErr != nil {
		return
	}
	go g.reportEnding()
	g.serveRequests(s, g.handleControl)
}

func (g *guest) serveStdio(s *stream) {
	defer close(g.outputSent)
	stdin, stdout := g.box.Stdio()
	go func() {
		_, _ = io.Copy(stdin, s)
		_ = stdin.Close()
	}()
	_, _ = io.Copy(s, stdout)
}

// serveRequests replies to one request after another, until the stream ends.
func (g *guest) serveRequests(s *stream, handle func(request) reply) {
	for {
		var req request
		if s.receive(&req) != nil {
			return
		}
		answer := handle(req)
		answer.Reports = g.reportsSent.Load()
		_ = s.send(answer)
	}
}

// handleControl carries out a request about the command.
func (g *guest) handleControl(req request) reply {
	switch req.Op {
	case opLaunch:
		g.log.Enter(req.Moment)
		return replyFor(g.box.Launch(box.Watch{Log: g.log, Network: g, Decoys: req.Paths, Ahead: req.Time}))
	case opEnter:
		g.box.Enter(req.Moment)
	case opSkip:
		g.box.AdvanceClock(req.Time)
	case opProcesses:
		return reply{Processes: g.box.Processes()}
	case opBusy:
		return reply{Busy: g.box.Busy(), Active: g.wasActiveSinceLastAsked()}
	case opTerminate:
		g.box.Terminate()
	case opKill:
		g.box.Kill()
	case opDestroy:
		g.box.Destroy()
		g.awaitLastBytes()
		return reply{Ending: g.box.Close(), Data: []byte(g.box.Stderr()), Lost: g.log.Lost()}
	default:
		return unknownOperation(req.Op)
	}
	return reply{}
}

func (g *guest) wasActiveSinceLastAsked() bool {
	before := g.lastActive
	g.lastActive = g.log.LastActivity()
	return g.lastActive != before
}

// handleResource carries out a request about a file or a socket.
func (g *guest) handleResource(req request) reply {
	switch req.Op {
	case opPlant:
		return replyFor(g.box.Plant(req.Paths[0], req.Data))
	case opPlantLink:
		return replyFor(g.box.PlantLink(req.Paths[0], req.Paths[1]))
	case opRead:
		return reply{Data: g.box.ReadFile(req.Paths[0])}
	case opFind:
		return reply{Places: g.find(req.Paths)}
	case opClaim:
		return replyFor(g.box.Claim(req.Address))
	case opListen:
		return replyFor(g.listen(req.Address))
	case opUnlisten:
		g.unlisten(req.Address)
		return reply{}
	default:
		return unknownOperation(req.Op)
	}
}

// pathFinder is a sandbox that can say where a path leads. The host asks that only of one that is.
type pathFinder interface {
	Find(named string) recorder.Place
}

func (g *guest) find(paths []string) []recorder.Place {
	var places []recorder.Place
	for _, named := range paths {
		places = append(places, g.box.(pathFinder).Find(named))
	}
	return places
}

func unknownOperation(op operation) reply {
	return replyFor(fmt.Errorf("vet-init does not know %q, so it is from another version of vet", op))
}

func (g *guest) report(r report) {
	g.reportsSent.Add(1)
	_ = g.reports.send(r) // if the host is gone, this process is about to end
}

// reportAndWait returns the host's answer, once the host has handled the report.
func (g *guest) reportAndWait(r report) networkAnswer {
	g.awaiting.Lock()
	defer g.awaiting.Unlock()
	r.Awaited = true
	g.report(r)
	var answer networkAnswer
	_ = g.reports.receive(&answer)
	return answer
}

// reportEvent holds a guarded server's call until the host knows of it. Otherwise the server's reply could get there
// first, and reach the model with no word of what was blocked.
func (g *guest) reportEvent(event trace.Event) {
	if !utf8.ValidString(event.Path) {
		g.log.Lose(1) // neither JSON nor gVisor's trace points can carry the name
	}
	if g.isGuarded {
		g.reportAndWait(report{Event: &event})
		return
	}
	g.report(report{Event: &event})
}

func (g *guest) reportEnding() {
	<-g.box.Ended()
	ending := g.box.Ending()
	g.report(report{Ending: &ending})
}

// Expect implements box.Network by asking the host.
func (g *guest) Expect(protocol string, to netip.AddrPort, by trace.Process) (string, bool) {
	answer := g.reportAndWait(report{Expect: &destination{Protocol: protocol, To: to, By: by}})
	return answer.Host, answer.Notable
}

// Yield implements box.Network. It returns once the host has freed the port.
func (g *guest) Yield(port uint16) {
	g.reportAndWait(report{Yield: &port})
}
