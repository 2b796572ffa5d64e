package agent

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// Box implements box.Box by asking an agent.
type Box struct {
	*box.Life
	Kernel string // the release that the agent sees
	// BeforeReport, if set before Launch, is called ahead of each thing that the agent reports.
	BeforeReport func()

	machine         Machine
	session         *yamux.Session
	control, inside line
	stdio           *stream
	watch           atomic.Pointer[box.Watch]
	received        atomic.Int64
	workers         sync.WaitGroup

	killOnce, destroyOnce, closeOnce sync.Once
}

// Connect starts a machine, and has its agent put up the sandbox.
func Connect(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal, start func() (Machine, error)) (b *Box, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b = &Box{}
	// Not at once: the caller may be the very reader that the agent is waiting for.
	b.Life = box.NewLife(spec, journal, func() { b.killOnce.Do(func() { go b.Destroy() }) })
	if b.machine, err = start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = b.machine.Conn.Close() })()
	if err = b.greet(mode); err == nil && spec.Relay != "" {
		var listener net.Listener
		if listener, err = b.Listen(sandbox.RelayAddress); err == nil {
			go box.Relay(listener, spec.Relay)
		}
	}
	if err != nil {
		b.remove()
		return nil, WithLog(err, b.machine.Log())
	}
	b.Ready()
	b.workers.Go(func() { b.Enforce(ctx, b.session.CloseChan(), b.overLimit) })
	return b, nil
}

func (b *Box) greet(mode box.Mode) (err error) {
	if b.session, err = yamux.Client(b.machine.Conn, multiplexing()); err != nil {
		return err
	}
	reports, err := b.open(request{Op: opReports})
	if err != nil {
		return err
	}
	job := b.machine.Spec
	job.Relay, job.Limits.Time = "", math.MaxInt64
	if b.control.stream, err = b.open(request{Op: opControl, Spec: &job, Mode: mode}); err != nil {
		return err
	}
	var created reply
	_ = b.control.SetDeadline(time.Now().Add(b.machine.Patience))
	if err := b.control.receive(&created); err != nil {
		return fmt.Errorf("vet-init did not answer: %w", err)
	} else if err := created.failure(); err != nil {
		return err
	}
	b.Kernel = created.Kernel
	b.workers.Go(func() { b.hear(reports) })
	if b.inside.stream, err = b.open(request{Op: opReachIn}); err != nil {
		return err
	}
	b.stdio, err = b.open(request{Op: opStdio})
	return err
}

func (b *Box) open(opening request) (*stream, error) {
	conn, err := b.session.Open()
	if err != nil {
		return nil, err
	}
	s := newStream(conn)
	return s, s.send(opening)
}

func (b *Box) hear(reports *stream) {
	for {
		var r report
		if reports.receive(&r) != nil {
			b.hangUp()
			return
		}
		if watch := b.watch.Load(); r.Ending != nil {
			b.End(*r.Ending)
		} else if watch != nil {
			b.take(r, watch, reports)
		}
		b.received.Add(1)
	}
}

func (b *Box) take(r report, watch *box.Watch, reports *stream) {
	if b.BeforeReport != nil {
		b.BeforeReport()
	}
	var a answer
	switch {
	case r.Event != nil:
		// The moment is the host's to say: rules look up its run and its call.
		watch.Log.Add(*r.Event)
		return
	case r.Expect != nil:
		a.Host, a.Notable = watch.Network.Expect(r.Expect.Protocol, r.Expect.To, r.Expect.By)
	case r.Yield != nil:
		watch.Network.Yield(*r.Yield)
	}
	_ = reports.send(a)
}

// hangUp is for an agent that is gone or makes no sense.
func (b *Box) hangUp() {
	_ = b.session.Close()
	b.End(sandbox.Ending{Reason: sandbox.Broken})
}

// line is a stream for one request at a time.
type line struct {
	*stream
	asking sync.Mutex
}

func (b *Box) ask(req request) (reply, error)     { return b.askOn(&b.control, req) }
func (b *Box) reachIn(req request) (reply, error) { return b.askOn(&b.inside, req) }

func (b *Box) askOn(l *line, req request) (answer reply, err error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	_ = l.SetDeadline(time.Now().Add(b.machine.Patience))
	if err = l.send(req); err == nil {
		err = l.receive(&answer)
	}
	if err != nil {
		b.hangUp()
		return answer, fmt.Errorf("the sandbox stopped answering: %w", err)
	}
	return answer, answer.failure()
}

// catchUp is ask, and returns only when all that happened before the answer is in the log.
func (b *Box) catchUp(req request) (reply, error) {
	answer, err := b.ask(req)
	for began := time.Now(); b.received.Load() < answer.Reports && !b.session.IsClosed(); time.Sleep(50 * time.Microsecond) {
		if time.Since(began) > b.machine.Patience {
			b.hangUp()
		}
	}
	return answer, err
}

func (b *Box) overLimit(measureDisk bool) sandbox.Reason {
	if measureDisk && box.DiskBytes(b.machine.Disk)-b.machine.Prefilled > b.Spec.Limits.ScratchBytes {
		return sandbox.ScratchLimit
	}
	if measureDisk && b.machine.OverMemory != nil && b.machine.OverMemory() {
		return sandbox.MemoryLimit
	}
	return ""
}

type halfCloser struct{ *stream }

func (h halfCloser) Close() error { return h.CloseWrite() }

// Stdio implements box.Command.
func (b *Box) Stdio() (io.WriteCloser, io.Reader) { return halfCloser{b.stdio}, b.Metered(b.stdio) }

// Launch implements box.Command.
func (b *Box) Launch(watch box.Watch) error {
	req := request{Op: opLaunch, Paths: watch.Decoys, Time: watch.Ahead}
	if watch.Log != nil {
		b.watch.Store(&watch)
		req.Moment = watch.Log.Moment()
	}
	_, err := b.ask(req)
	return err
}

// Enter implements box.Command.
func (b *Box) Enter(moment trace.Moment) {
	_, _ = b.catchUp(request{Op: opEnter, Moment: moment})
	b.watch.Load().Log.Enter(moment)
}

// Skip implements box.Command.
func (b *Box) Skip(by time.Duration) { _, _ = b.ask(request{Op: opSkip, Time: by}) }

// Processes implements box.Command.
func (b *Box) Processes() []box.Process {
	answer, _ := b.ask(request{Op: opProcesses})
	return answer.Processes
}

// Busy implements box.Command.
func (b *Box) Busy() bool {
	answer, _ := b.catchUp(request{Op: opBusy})
	if watch := b.watch.Load(); answer.Active && watch != nil {
		watch.Log.Touch()
	}
	return answer.Busy || answer.Active
}

// Terminate implements box.Command.
func (b *Box) Terminate() { _, _ = b.ask(request{Op: opTerminate}) }

// Kill implements box.Command.
func (b *Box) Kill() {
	_, _ = b.catchUp(request{Op: opKill})
	b.End(sandbox.Ending{Reason: sandbox.Stopped})
}

// Destroy implements box.Command.
func (b *Box) Destroy() {
	b.destroyOnce.Do(func() {
		defer b.TearingDown()()
		last, err := b.catchUp(request{Op: opDestroy})
		if reason := b.overLimit(true); reason != "" {
			b.End(sandbox.Ending{Reason: reason})
		}
		if err != nil {
			last.Lost, last.Data = 1, []byte(err.Error()+"\n"+b.machine.Log())
		} else {
			b.End(last.Ending)
		}
		_, _ = b.Tail.Write(last.Data)
		if watch := b.watch.Load(); watch != nil {
			watch.Log.Lose(max(last.Lost, 0))
		}
	})
}

// Close implements box.Command.
func (b *Box) Close() sandbox.Ending {
	b.closeOnce.Do(func() {
		b.Destroy()
		done := b.TearingDown()
		b.remove()
		done()
		b.Finish()
	})
	return b.Outcome()
}

func (b *Box) remove() {
	_ = b.machine.Conn.Close()
	b.machine.Remove()
	b.workers.Wait()
}
