// Package native confines a command with a seccomp filter, inside Linux namespaces: its own, which need
// no daemon and no privilege, or those of the container that it finds itself in.
package native

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// keeper is the sandbox's first process, as the supervisor sees it.
type keeper interface {
	// boot returns a descriptor of the sandbox's root.
	boot() (root int, err error)
	launch(recorder.Config) (*recorder.Recorder, error)
	ask(request) (fd int, err error)
	kill()
	// gone is closed when no process is left after kill.
	gone() <-chan struct{}
}

// Box implements box.Box.
type Box struct {
	*box.Life
	box.Tree
	config
	keeper  keeper
	links   [statusFD + 1]link
	rootFD  int
	rootDir string // the sandbox's root, as this process can name it
	workers sync.WaitGroup

	log      *trace.Log
	clock    *box.Clock // nil under the true clock
	witness  *recorder.Witness
	recorder *recorder.Recorder

	destroyOnce, closeOnce sync.Once
}

// Engine makes sandboxes in namespaces of their own.
type Engine struct{}

// Traits implements box.Engine.
func (Engine) Traits() box.Traits { return box.Traits{Detail: "Linux namespaces", Slowness: 1} }

// Close implements box.Engine.
func (Engine) Close() {}

// Create implements box.Maker.
func (Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	if err := box.HandOver(spec); err != nil {
		return nil, err
	}
	b := &Box{config: config{Job: spec, Mode: mode, OwnUser: box.HasOwnUser(spec)}}
	b.keeper = &namespaced{box: b}
	if err := b.create(ctx, journal); err != nil {
		return nil, fmt.Errorf("%w%s", err, safetext.Quote(b.Stderr(), 3))
	}
	return b, nil
}

func (b *Box) create(ctx context.Context, journal sandbox.Journal) (err error) {
	b.Life, b.rootFD = box.NewLife(b.Job, journal, b.keeper.kill), noFD
	if err := ctx.Err(); err != nil {
		return err
	}
	if err = b.connect(); err == nil {
		b.workers.Go(func() { _, _ = io.Copy(&b.Tail, b.Metered(b.links[2].ours)) })
		b.rootFD, err = b.keeper.boot()
	}
	if err == nil {
		if !b.InPlace {
			b.rootDir = fdPath(b.rootFD)
		}
		b.Tree.OwnUser = b.config.OwnUser
		b.Root, err = os.OpenRoot(b.rootDir + "/")
	}
	if err != nil {
		b.release()
		return err
	}
	b.Ready()
	b.workers.Go(func() { b.Enforce(ctx, b.keeper.gone(), b.overLimit) })
	return nil
}

func (b *Box) connect() (err error) {
	for fd, connect := range []func() (link, error){pipeIn, pipeOut, pipeOut, configFD: pipeIn, requestFD: packets, statusFD: packets} {
		if b.links[fd], err = connect(); err == nil && b.config.OwnUser && fd < configFD {
			err = b.links[fd].theirs.Chown(box.SpareID, box.SpareID) // or the command could not open /dev/stdout
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Box) closeTheirEnds() {
	for _, l := range b.links {
		_ = l.theirs.Close()
	}
}

// Stdio implements box.Command.
func (b *Box) Stdio() (io.WriteCloser, io.Reader) { return b.links[0].ours, b.Metered(b.links[1].ours) }

// Launch implements box.Command.
func (b *Box) Launch(watch box.Watch) (err error) {
	if b.log = watch.Log; len(watch.Decoys) > 0 {
		if b.witness, err = recorder.Watch(b.rootDir, watch.Decoys, watch.Log); err != nil {
			return err
		}
	}
	if b.Mode.Clock {
		b.clock = &box.Clock{}
		b.clock.Advance(watch.Ahead)
	}
	b.recorder, err = b.keeper.launch(recorder.Config{
		View: b.view(), Log: watch.Log, Network: watch.Network, Clock: b.clock, Programs: b.Job.Programs,
	})
	return err
}

func (b *Box) view() recorder.View { return recorder.View{Root: b.rootFD, FromInside: b.InPlace} }

// Find says where a path leads.
func (b *Box) Find(named string) recorder.Place { return b.view().Find(named) }

// Enter implements box.Command.
func (b *Box) Enter(moment trace.Moment) {
	b.witness.Collect()
	b.log.Enter(moment)
}

// Terminate implements box.Command.
func (b *Box) Terminate() {
	_, _ = b.keeper.ask(request{Op: opSignal, Signal: unix.SIGTERM})
	b.recorder.Interrupt()
}

// Skip implements box.Command. It interrupts every process's wait, so that event loops look at the clock again.
func (b *Box) Skip(by time.Duration) {
	b.clock.Advance(by)
	_, _ = b.keeper.ask(request{Op: opSignal, Signal: unix.SIGSTOP, All: true})
	time.Sleep(5 * time.Millisecond) // a stop that is still pending would be cancelled
	_, _ = b.keeper.ask(request{Op: opSignal, Signal: unix.SIGCONT, All: true})
}

// Kill implements box.Command.
func (b *Box) Kill() {
	b.End(sandbox.Ending{Reason: sandbox.Stopped})
	_, _ = b.keeper.ask(request{Op: opSignal, Signal: unix.SIGKILL, All: true})
	if b.InPlace { // whose files outlast its processes anyway
		b.keeper.kill()
		<-b.keeper.gone()
	}
	b.witness.Finish() // before the supervisor opens any file itself
}

// Destroy implements box.Command.
func (b *Box) Destroy() {
	b.destroyOnce.Do(func() {
		defer b.TearingDown()()
		if b.Root != nil {
			if reason := b.overLimit(true); reason != "" {
				b.Abort(reason)
			}
		}
		b.Abort(sandbox.Stopped)
		<-b.keeper.gone()
		b.closeTheirEnds()
		b.workers.Wait()
		b.witness.Finish()
		b.recorder.Wait()
	})
}

// Close implements box.Command.
func (b *Box) Close() sandbox.Ending {
	b.closeOnce.Do(func() {
		b.release()
		b.Finish()
	})
	return b.Outcome()
}

func (b *Box) release() {
	b.Destroy()
	for _, l := range b.links {
		_ = l.ours.Close()
	}
	if b.Root != nil {
		_ = b.Root.Close()
	}
	if b.rootFD != noFD {
		_ = unix.Close(b.rootFD)
	}
}
