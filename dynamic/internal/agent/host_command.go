package agent

import (
	"io"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// halfCloser is the command's input. Closing it leaves the output, which shares its stream, open.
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
	_, err := b.ask(&b.control, req)
	return err
}

// Enter implements box.Command.
func (b *Box) Enter(moment trace.Moment) {
	_, _ = b.askAndCatchUp(request{Op: opEnter, Moment: moment})
	b.watch.Load().Log.Enter(moment)
}

// AdvanceClock implements box.Command.
func (b *Box) AdvanceClock(by time.Duration) { _, _ = b.ask(&b.control, request{Op: opSkip, Time: by}) }

// Processes implements box.Command.
func (b *Box) Processes() []box.Process {
	answer, _ := b.ask(&b.control, request{Op: opProcesses})
	return answer.Processes
}

// Busy implements box.Command. Any activity since the last call counts too.
func (b *Box) Busy() bool {
	answer, _ := b.askAndCatchUp(request{Op: opBusy})
	if watch := b.watch.Load(); watch != nil && answer.Active {
		watch.Log.Touch()
	}
	return answer.Busy || answer.Active
}

// Terminate implements box.Command.
func (b *Box) Terminate() { _, _ = b.ask(&b.control, request{Op: opTerminate}) }

// Kill implements box.Command.
func (b *Box) Kill() {
	_, _ = b.askAndCatchUp(request{Op: opKill})
	b.End(sandbox.Ending{Reason: sandbox.Stopped})
}

// Destroy implements box.Command.
func (b *Box) Destroy() { b.destroyOnce.Do(b.destroy) }

func (b *Box) destroy() {
	done := b.TearingDown()
	defer done()
	last, err := b.askAndCatchUp(request{Op: opDestroy})
	if reason := b.overLimit(true); reason != "" {
		b.End(sandbox.Ending{Reason: reason})
	}
	if err != nil {
		// An agent that cannot say what it lost may have lost anything.
		last = reply{Lost: 1, Data: []byte(err.Error() + "\n" + b.machine.Log())}
	} else {
		b.End(last.Ending)
	}
	_, _ = b.Tail.Write(last.Data)
	if watch := b.watch.Load(); watch != nil {
		watch.Log.Lose(max(last.Lost, 0))
	}
}

// Close implements box.Command.
func (b *Box) Close() sandbox.Ending {
	b.closeOnce.Do(func() {
		b.Destroy()
		done := b.TearingDown()
		b.removeMachine()
		done()
		b.Finish()
	})
	return b.Outcome()
}
