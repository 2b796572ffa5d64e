package native

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/dynamic/internal/writes"
	"vet.invalid/vet/internal/sandbox"
)

// initProcess is the sandbox's first process, as the supervisor sees it.
type initProcess interface {
	// boot sets up the sandbox, and returns a descriptor of its root.
	boot() (root int, err error)
	// launch starts the command. The recorder is nil if nothing is recorded.
	launch(recorder.Config) (*recorder.Recorder, error)
	// ask carries out a request, and returns the descriptor that it made, or noFD.
	ask(request) (fd int, err error)
	// kill starts to end every process of the sandbox.
	kill()
	// gone returns a channel that is closed when no process is left after kill.
	gone() <-chan struct{}
}

// Box implements box.Box.
type Box struct {
	*box.Life
	box.Tree
	config   config
	init     initProcess
	channels channels
	rootFD   int
	rootDir  string // the sandbox's root, as this process can name it; empty if that is its own root
	workers  sync.WaitGroup

	statFiles statFiles

	log      *trace.Log
	clock    *box.Clock // nil under the true clock
	witness  *recorder.Witness
	recorder *recorder.Recorder

	destroyOnce, closeOnce sync.Once
}

func (b *Box) create(ctx context.Context, journal sandbox.Journal) error {
	b.Life = box.NewLife(b.config.Job, journal, b.init.kill)
	b.rootFD = noFD
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := b.boot(); err != nil {
		b.release()
		return err
	}
	b.Ready()
	b.workers.Go(func() { b.Enforce(ctx, b.init.gone(), b.overLimit) })
	return nil
}

// boot starts init and opens the sandbox's root. If it fails, release frees whatever it had got by then.
func (b *Box) boot() error {
	if err := b.channels.open(b.config.OwnUser); err != nil {
		return err
	}
	b.workers.Go(func() { _, _ = io.Copy(&b.Tail, b.Metered(b.channels[stderrFD].ours)) })
	var err error
	if b.rootFD, err = b.init.boot(); err != nil {
		return err
	}
	if !b.config.InPlace {
		b.rootDir = fdPath(b.rootFD)
	}
	root, err := os.OpenRoot(b.rootDir + "/")
	if err != nil {
		return err
	}
	b.Tree = box.Tree{Root: root, OwnUser: b.config.OwnUser}
	return nil
}

// Stdio implements box.Command.
func (b *Box) Stdio() (io.WriteCloser, io.Reader) {
	return b.channels[stdinFD].ours, b.Metered(b.channels[stdoutFD].ours)
}

// Launch implements box.Command.
func (b *Box) Launch(watch box.Watch) error {
	b.log = watch.Log
	if len(watch.Decoys) > 0 {
		witness, err := recorder.Watch(b.rootDir, watch.Decoys, watch.Log)
		if err != nil {
			return err
		}
		b.witness = witness
	}
	if b.config.Mode.Clock {
		b.clock = &box.Clock{}
		b.clock.Advance(watch.Ahead)
	}
	// A launch that fails may have started a recorder all the same, which Destroy must wait for.
	var err error
	b.recorder, err = b.init.launch(recorder.Config{
		View:     b.view(),
		Log:      watch.Log,
		Network:  watch.Network,
		Clock:    b.clock,
		Programs: b.config.Job.Programs,
		Writes:   b.broker(),
	})
	return err
}

// broker returns nil if the job's changes to files need no deciding.
func (b *Box) broker() *writes.Broker {
	if !b.config.Mode.Writes {
		return nil
	}
	return &writes.Broker{Root: b.rootFD, Guard: b.config.Job.Autorun, Free: b.config.freeFolders()}
}

func (b *Box) view() recorder.View {
	return recorder.View{Root: b.rootFD, FromInside: b.config.InPlace}
}

// Find says where a path leads.
func (b *Box) Find(named string) recorder.Place { return b.view().Find(named) }

// Enter implements box.Command.
func (b *Box) Enter(moment trace.Moment) {
	b.witness.Collect()
	b.log.Enter(moment)
}

// Terminate implements box.Command.
func (b *Box) Terminate() {
	_, _ = b.init.ask(request{Op: opSignal, Signal: unix.SIGTERM})
	b.recorder.Interrupt()
}

// signalAll sends a signal to every process of the job.
func (b *Box) signalAll(signal unix.Signal) {
	_, _ = b.init.ask(request{Op: opSignal, Signal: signal, All: true})
}

// AdvanceClock implements box.Command. It interrupts every process's wait, so that event loops look at the clock again.
func (b *Box) AdvanceClock(by time.Duration) {
	b.signalAll(unix.SIGSTOP)
	b.awaitStopped() // a stop that is still pending would be cancelled
	b.clock.Advance(by)
	b.recorder.FollowClock(b.processFolders)
	b.signalAll(unix.SIGCONT)
}

// Kill implements box.Command.
func (b *Box) Kill() {
	b.End(sandbox.Ending{Reason: sandbox.Stopped})
	b.signalAll(unix.SIGKILL)
	// A container's files outlast its processes, so there the whole sandbox can end now.
	if b.config.InPlace {
		b.init.kill()
		<-b.init.gone()
	}
	b.witness.Finish() // before the supervisor opens any file itself
}

// Destroy implements box.Command.
func (b *Box) Destroy() { b.destroyOnce.Do(b.destroy) }

func (b *Box) destroy() {
	done := b.TearingDown()
	defer done()
	if hasBooted := b.Root != nil; hasBooted {
		if reason := b.overLimit(true); reason != "" {
			b.Abort(reason)
		}
	}
	b.Abort(sandbox.Stopped)
	<-b.init.gone()
	b.channels.closeTheirs()
	b.workers.Wait()
	b.witness.Finish()
	b.recorder.Wait()
}

// Close implements box.Command.
func (b *Box) Close() sandbox.Ending {
	b.closeOnce.Do(func() {
		b.release()
		b.Finish()
	})
	return b.Outcome()
}

// release destroys the sandbox, and closes the supervisor's descriptors.
func (b *Box) release() {
	b.Destroy()
	b.channels.closeOurs()
	b.statFiles.close()
	if b.Root != nil {
		_ = b.Root.Close()
	}
	if b.rootFD != noFD {
		_ = unix.Close(b.rootFD)
	}
}
