// Package native is the sandbox made of Linux namespaces and a seccomp filter.
// It needs no daemon and no privilege.
package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/internal/sandbox"
)

// Box is one sandbox. It is made by Create, runs one command, and ends with Close.
type Box struct {
	Stdin     io.WriteCloser
	Stdout    io.Reader
	StartedIn time.Duration

	began     time.Time
	teardown  atomic.Int64
	spec      sandbox.Spec
	ownUser   bool
	journal   sandbox.Journal
	init      *exec.Cmd
	initEnded chan struct{}
	rootFD    int
	root      *os.Root
	stderr    *tail
	output    meter
	closers   []io.Closer
	workers   sync.WaitGroup

	requestLock sync.Mutex
	requests    *os.File

	ended      chan struct{}
	endingOnce sync.Once
	ending     sandbox.Ending
	limitHit   atomic.Pointer[sandbox.Ending]
	closeOnce  sync.Once
}

// Create puts up a sandbox. Its command does not start until Launch.
func Create(ctx context.Context, spec sandbox.Spec, mode syscalls.Mode, journal sandbox.Journal) (*Box, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, m := range spec.Mounts {
		if m.Access != sandbox.ReadOnly && hasOwnUser(spec) {
			if err := handOver(m.Host); err != nil {
				return nil, fmt.Errorf("prepare %s for the sandbox: %w", m.Path, err)
			}
		}
	}
	began := time.Now()
	b := &Box{began: began, spec: spec, ownUser: hasOwnUser(spec), journal: journal, rootFD: noFD, stderr: &tail{}, initEnded: make(chan struct{}), ended: make(chan struct{})}
	b.output = meter{limit: spec.Limits.OutputBytes, exceeded: func() { b.abort(sandbox.OutputLimit) }}
	if err := b.boot(config{Spec: spec, Mode: mode, OwnUser: b.ownUser}); err != nil {
		b.release()
		return nil, fmt.Errorf("the native sandbox cannot start: %w%s\n  next: vet doctor", err, safetext.Quote(b.Stderr(), 3))
	}
	b.StartedIn = time.Since(began)
	journal.SandboxStarted(spec.Task, spec.Limits)
	b.workers.Go(func() { b.watch(ctx) })
	return b, nil
}

func (b *Box) boot(cfg config) error {
	var links [6]link // stdin, stdout, stderr, config, requests, status
	for i, connect := range []func() (link, error){pipeIn, pipeOut, pipeOut, pipeIn, packets, packets} {
		l, err := connect()
		if err == nil && b.ownUser && i < configFD {
			err = l.theirs.Chown(spareID, spareID) // or the command could not open /dev/stdout
		}
		if err != nil {
			return err
		}
		links[i] = l
		b.closers = append(b.closers, l.ours, l.theirs)
	}
	b.Stdin, b.Stdout, b.requests = links[0].ours, b.output.count(links[1].ours), links[requestFD].ours
	program, err := initProgram()
	if err != nil {
		return err
	}
	b.init = &exec.Cmd{
		Path: fdPath(programFD), Args: []string{initName}, Env: []string{"GOMAXPROCS=2"}, SysProcAttr: namespaces(b.ownUser),
		Stdin: links[0].theirs, Stdout: links[1].theirs, Stderr: links[2].theirs,
		ExtraFiles: []*os.File{links[configFD].theirs, links[requestFD].theirs, links[statusFD].theirs, program},
	}
	if err := b.startInit(); err != nil {
		b.init = nil
		return fmt.Errorf("create namespaces: %w", err)
	}
	for _, l := range links {
		_ = l.theirs.Close()
	}
	b.workers.Go(func() { _, _ = io.Copy(b.stderr, b.output.count(links[2].ours)) })
	b.workers.Go(func() { b.awaitExit(links[statusFD].ours) })
	if err := json.NewEncoder(links[configFD].ours).Encode(cfg); err != nil {
		return err
	}
	if b.rootFD, err = b.awaitReply(); err != nil {
		return err
	}
	b.root, err = os.OpenRoot(fdPath(b.rootFD))
	return err
}

// startInit keeps the starting thread alive as long as init, because the
// parent-death signal follows the thread and not the process.
func (b *Box) startInit() error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := b.init.Start()
		started <- err
		if err == nil {
			_ = b.init.Wait()
			close(b.initEnded)
		}
	}()
	return <-started
}

func (b *Box) awaitExit(status *os.File) {
	exit := reply{Status: 128 + int(unix.SIGKILL)}
	_, _ = receive(int(status.Fd()), &exit)
	b.end(sandbox.Ending{Reason: sandbox.Exited, Status: exit.Status})
}

// end notes why the command is over; the first reason stands.
func (b *Box) end(ending sandbox.Ending) {
	b.endingOnce.Do(func() {
		b.ending = ending
		close(b.ended)
	})
}

// abort kills the sandbox. Killing init makes the kernel kill all the rest.
func (b *Box) abort(reason sandbox.Reason) {
	if ending := (sandbox.Ending{Reason: reason}); ending.HitLimit() {
		b.limitHit.CompareAndSwap(nil, &ending)
	}
	b.end(sandbox.Ending{Reason: reason})
	_ = b.init.Process.Kill()
}

func (b *Box) ask(req request) (int, error) {
	b.requestLock.Lock()
	defer b.requestLock.Unlock()
	if err := send(int(b.requests.Fd()), req, noFD); err != nil {
		return noFD, err
	}
	return b.awaitReply()
}

func (b *Box) awaitReply() (int, error) {
	var answer reply
	fd, err := receive(int(b.requests.Fd()), &answer)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return fd, err
}

// Launch starts the command. In a recording sandbox it returns the seccomp
// listener, which the caller owns and must serve for the command to proceed.
func (b *Box) Launch() (listener int, err error) { return b.ask(request{Op: opLaunch}) }

// Terminate asks the command to stop.
func (b *Box) Terminate() { _, _ = b.ask(request{Op: opSignal, Signal: unix.SIGTERM}) }

// Nudge interrupts every process's wait, so that event loops look at the clock again.
func (b *Box) Nudge() {
	_, _ = b.ask(request{Op: opSignal, Signal: unix.SIGSTOP, All: true})
	time.Sleep(5 * time.Millisecond) // a stop that is still pending would be cancelled
	_, _ = b.ask(request{Op: opSignal, Signal: unix.SIGCONT, All: true})
}

// Ended is closed when the command has exited or the sandbox was killed.
func (b *Box) Ended() <-chan struct{} { return b.ended }

// Programs are all that the command may start, or nil if it may start any.
func (b *Box) Programs() []string { return b.spec.Programs }

// Ending says why, once Ended is closed.
func (b *Box) Ending() sandbox.Ending { return b.ending }

// Kill ends every process but init, and so leaves the sandbox's files to be read.
func (b *Box) Kill() {
	b.end(sandbox.Ending{Reason: sandbox.Stopped})
	_, _ = b.ask(request{Op: opSignal, Signal: unix.SIGKILL, All: true})
}

// Stderr returns the last part of what the sandbox wrote there.
func (b *Box) Stderr() string { return b.stderr.String() }

// Close destroys the sandbox and says why it ended.
func (b *Box) Close() sandbox.Ending {
	b.closeOnce.Do(func() {
		b.release()
		// A limit that a child hit after the command's own exit still counts.
		if hit := b.limitHit.Load(); hit != nil {
			b.ending = *hit
		}
		timed := b.ending
		timed.Start, timed.Life, timed.Teardown = b.StartedIn, time.Since(b.began), time.Duration(b.teardown.Load())
		b.journal.SandboxEnded(b.spec.Task, timed)
	})
	return b.ending
}

// Destroy ends the sandbox. RootFD stays valid until Close, for a recorder that is still finishing.
func (b *Box) Destroy() {
	defer func(began time.Time) { b.teardown.Add(int64(time.Since(began))) }(time.Now())
	if b.root != nil {
		if reason := b.overLimit(true); reason != "" {
			b.abort(reason)
		}
	}
	b.abort(sandbox.Stopped)
	<-b.initEnded
	b.workers.Wait()
}

func (b *Box) release() {
	if b.init != nil {
		b.Destroy()
	}
	b.requestLock.Lock()
	defer b.requestLock.Unlock()
	for _, closer := range b.closers {
		_ = closer.Close()
	}
	if b.root != nil {
		_ = b.root.Close()
	}
	if b.rootFD != noFD {
		_ = unix.Close(b.rootFD)
	}
}

// Run runs a job to its end, recording nothing.
func Run(ctx context.Context, spec sandbox.Spec, journal sandbox.Journal) (sandbox.Result, error) {
	box, err := Create(ctx, spec, syscalls.Mode{}, journal)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer box.Close()
	_ = box.Stdin.Close()
	if _, err := box.Launch(); err != nil {
		return sandbox.Result{}, errors.Join(ctx.Err(), fmt.Errorf("confine the job: %w", err))
	}
	go func() {
		<-box.Ended()
		_ = box.init.Process.Kill() // a child left behind must not hold the output open
	}()
	stdout, _ := io.ReadAll(box.Stdout)
	<-box.Ended()
	ending := box.Close()
	return sandbox.Result{Ending: ending, Stdout: stdout, Stderr: box.Stderr()}, ctx.Err()
}
