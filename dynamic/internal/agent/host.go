package agent

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// Box is the host's side. It implements box.Box by asking an agent.
type Box struct {
	*box.Life
	Kernel string // the release that the agent sees
	// BeforeReport, if set before Launch, is called ahead of each thing that the agent reports.
	BeforeReport func()

	machine            Machine
	session            *yamux.Session
	control, resources requestStream
	stdio              *stream
	watch              atomic.Pointer[box.Watch] // nil until a recorded command is launched
	reportsHandled     atomic.Int64
	workers            sync.WaitGroup

	killOnce, destroyOnce, closeOnce sync.Once
}

// Connect starts a machine, and has its agent create the sandbox.
func Connect(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal, start func() (Machine, error),
) (*Box, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b := &Box{}
	b.Life = box.NewLife(spec, journal, b.destroyInBackground)
	machine, err := start()
	if err != nil {
		return nil, err
	}
	b.machine = machine
	stopWatchingContext := context.AfterFunc(ctx, func() { _ = machine.Conn.Close() })
	defer stopWatchingContext()
	if err := b.setUp(mode); err != nil {
		b.removeMachine()
		return nil, WithLog(err, machine.Log())
	}
	b.Ready()
	b.workers.Go(func() { b.Enforce(ctx, b.session.CloseChan(), b.overLimit) })
	return b, nil
}

// destroyInBackground does not wait for Destroy: its caller may be the very reader that the agent is waiting for.
func (b *Box) destroyInBackground() {
	b.killOnce.Do(func() { go b.Destroy() })
}

// setUp opens the streams that last as long as the sandbox, and creates the sandbox on the way.
func (b *Box) setUp(mode box.Mode) error {
	var err error
	if b.session, err = yamux.Client(b.machine.Conn, yamuxConfig()); err != nil {
		return err
	}
	reportStream, err := b.open(request{Op: opReports})
	if err != nil {
		return err
	}
	if err := b.createSandbox(mode); err != nil {
		return err
	}
	b.workers.Go(func() { b.receiveReports(reportStream) })
	if b.resources.stream, err = b.open(request{Op: opResources}); err != nil {
		return err
	}
	if b.stdio, err = b.open(request{Op: opStdio}); err != nil {
		return err
	}
	return b.startRelay()
}

// createSandbox opens the control stream, whose first request is the job.
func (b *Box) createSandbox(mode box.Mode) error {
	// The host runs the relay and keeps the time limit itself.
	job := b.machine.Spec
	job.Relay = ""
	job.Limits.Time = math.MaxInt64
	control, err := b.open(request{Op: opControl, Spec: &job, Mode: mode})
	if err != nil {
		return err
	}
	b.control.stream = control
	_ = control.SetDeadline(time.Now().Add(b.machine.Patience))
	var created reply
	if err := control.receive(&created); err != nil {
		return fmt.Errorf("vet-init did not answer: %w", err)
	}
	if err := created.failure(); err != nil {
		return err
	}
	b.Kernel = created.Kernel
	return nil
}

func (b *Box) startRelay() error {
	if b.Spec.Relay == "" {
		return nil
	}
	listener, err := b.Listen(sandbox.RelayAddress)
	if err != nil {
		return err
	}
	go box.Relay(listener, b.Spec.Relay)
	return nil
}

// open starts a stream with the request that says what it is for.
func (b *Box) open(opening request) (*stream, error) {
	conn, err := b.session.Open()
	if err != nil {
		return nil, err
	}
	s := newStream(conn)
	return s, s.send(opening)
}

// receiveReports handles what the agent reports, until the stream ends or makes no sense.
func (b *Box) receiveReports(s *stream) {
	for {
		var r report
		if s.receive(&r) != nil {
			b.hangUp()
			return
		}
		answer := b.handleReport(r)
		if r.Awaited {
			_ = s.send(answer) // if that fails, so does the next receive
		}
		b.reportsHandled.Add(1)
	}
}

func (b *Box) handleReport(r report) networkAnswer {
	var answer networkAnswer
	if r.Ending != nil {
		b.End(*r.Ending)
		return answer
	}
	watch := b.watch.Load()
	if watch == nil {
		return answer
	}
	if b.BeforeReport != nil {
		b.BeforeReport()
	}
	switch {
	case r.Event != nil:
		// Add stamps it with the host's moment in place of the agent's, since rules look up its run and its call.
		watch.Log.Add(*r.Event)
	case r.Expect != nil:
		answer.Host, answer.Notable = watch.Network.Expect(r.Expect.Protocol, r.Expect.To, r.Expect.By)
	case r.Yield != nil:
		watch.Network.Yield(*r.Yield)
	}
	return answer
}

// hangUp ends the session with an agent that is gone or makes no sense.
func (b *Box) hangUp() {
	_ = b.session.Close()
	b.End(sandbox.Ending{Reason: sandbox.Broken})
}

// requestStream is a stream for one request at a time.
type requestStream struct {
	*stream
	asking sync.Mutex
}

func (s *requestStream) roundTrip(req request, timeout time.Duration) (reply, error) {
	_ = s.SetDeadline(time.Now().Add(timeout))
	if err := s.send(req); err != nil {
		return reply{}, err
	}
	var answer reply
	err := s.receive(&answer)
	return answer, err
}

// ask sends a request and waits for its reply. It hangs up on an agent that gives none in time.
func (b *Box) ask(s *requestStream, req request) (reply, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	answer, err := s.roundTrip(req, b.machine.Patience)
	if err != nil {
		b.hangUp()
		return answer, fmt.Errorf("the sandbox stopped answering: %w", err)
	}
	return answer, answer.failure()
}

// askAndCatchUp asks on the control stream, and returns only when all that happened before the reply is in the log.
func (b *Box) askAndCatchUp(req request) (reply, error) {
	answer, err := b.ask(&b.control, req)
	began := time.Now()
	for b.reportsHandled.Load() < answer.Reports && !b.session.IsClosed() {
		if time.Since(began) > b.machine.Patience {
			b.hangUp()
		}
		time.Sleep(50 * time.Microsecond)
	}
	return answer, err
}

// overLimit checks the limits that the agent cannot see from inside. Both are costly to measure.
func (b *Box) overLimit(measureDisk bool) sandbox.Reason {
	if !measureDisk {
		return ""
	}
	if box.DiskBytes(b.machine.Disk)-b.machine.Prefilled > b.Spec.Limits.ScratchBytes {
		return sandbox.ScratchLimit
	}
	if b.machine.OverMemory != nil && b.machine.OverMemory() {
		return sandbox.MemoryLimit
	}
	return ""
}

func (b *Box) removeMachine() {
	_ = b.machine.Conn.Close()
	b.machine.Remove()
	b.workers.Wait()
}
