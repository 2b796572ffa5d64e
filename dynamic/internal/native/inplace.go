package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/internal/sandbox"
)

// InPlace takes as its sandbox the container whose first process this is. The walls are the container's.
type InPlace struct{}

// Create implements box.Maker.
func (InPlace) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("this is not a container's first process") // which alone may signal every other
	}
	mode.Traced = mode.Notifies() && !canNotify()
	b := &Box{config: config{Job: spec, Mode: mode, InPlace: true}}
	b.keeper = &ourselves{box: b, ended: make(chan struct{})}
	if err := b.create(ctx, journal); err != nil {
		return nil, err
	}
	return b, nil
}

func canNotify() bool {
	action := uint32(unix.SECCOMP_RET_USER_NOTIF)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action)))
	return errno == 0
}

// ourselves is a keeper that is this very process.
type ourselves struct {
	box      *Box
	pid      atomic.Int64
	reaper   sync.WaitGroup
	killOnce sync.Once
	ended    chan struct{}
}

func (o *ourselves) boot() (int, error) {
	signal.Notify(make(chan os.Signal, 1))
	// The command has the same user, and this keeps it out of our memory and descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return noFD, err
	}
	return unix.Open("/", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
}

// launch goes by way of a second copy of this program, since the recorder could not read a mere fork of one that is not dumpable.
func (o *ourselves) launch(record recorder.Config) (started *recorder.Recorder, err error) {
	attributes := &syscall.ProcAttr{Env: []string{"GOMAXPROCS=2"}, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, l := range o.box.links[:statusFD] {
		attributes.Files = append(attributes.Files, l.theirs.Fd())
	}
	pid, err := syscall.ForkExec(os.Args[0], []string{starterName}, attributes)
	if o.box.closeTheirEnds(); err != nil {
		return nil, err
	}
	o.pid.Store(int64(pid))
	reap := o.reap
	if o.box.Mode.Traced {
		if started, err = recorder.Trace(pid, record, o.exited); err != nil {
			return nil, fmt.Errorf("trace the command: %w", err)
		}
		reap = started.Wait
	}
	o.reaper.Go(func() {
		reap()
		o.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: statusKilled}) // if the recorder collected it in the middle of an exec
	})
	if err := json.NewEncoder(o.box.links[configFD].ours).Encode(o.box.config); err != nil {
		return started, err
	}
	listener, err := awaitReply(int(o.box.links[requestFD].ours.Fd()))
	if listener != noFD {
		started = recorder.Listen(listener, record)
	}
	return started, err
}

func (o *ourselves) exited(pid int, status unix.WaitStatus) {
	if int64(pid) == o.pid.Load() {
		o.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: exitStatus(status)})
	}
}

// reap collects every process until none is left. It looks before it takes, since a stop is for the recorder to collect.
func (o *ourselves) reap() {
	const trapped = 4 // CLD_TRAPPED
	for {
		var info struct {
			signal, errno, code, _, pid int32
			_                           [108]byte
		}
		err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&info)), unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
		var status unix.WaitStatus
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case info.code == trapped:
			time.Sleep(200 * time.Microsecond)
		default:
			if pid, _ := unix.Wait4(int(info.pid), &status, unix.WNOHANG|unix.WALL, nil); pid > 0 {
				o.exited(pid, status)
			}
		}
	}
}

func (o *ourselves) ask(req request) (int, error) {
	switch req.Op {
	case opListen:
		return openSocket(req.Network, req.Address)
	case opSignal:
		return noFD, sendSignal(int(o.pid.Load()), req)
	default:
		return noFD, errors.New("a container can take only its loopback addresses")
	}
}

func (o *ourselves) kill() {
	o.killOnce.Do(func() {
		go func() {
			o.reaper.Wait()
			close(o.ended)
		}()
		go func() {
			// gVisor lets a child that is being forked slip past one signal.
			for {
				_ = unix.Kill(-1, unix.SIGKILL)
				select {
				case <-o.ended:
					return
				case <-time.After(20 * time.Millisecond):
				}
			}
		}()
	})
}

func (o *ourselves) gone() <-chan struct{} { return o.ended }

// runStarter confines this process, and turns it into the command.
func runStarter() {
	for _, fd := range []int{configFD, requestFD} {
		unix.CloseOnExec(fd)
	}
	var c command
	if json.NewDecoder(os.NewFile(configFD, "config")).Decode(&c.config) != nil {
		return
	}
	path, lookErr := c.findProgram()
	// sendmsg is recorded, so the confined thread could not hand over its own listener.
	listener, confineErr, confined, sent := noFD, error(nil), atomic.Bool{}, atomic.Bool{}
	running := make(chan struct{})
	go func() {
		close(running)
		for !confined.Load() {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 50_000}, nil)
		}
		_ = send(requestFD, replyFor(confineErr), listener)
		sent.Store(true)
	}()
	<-running // on a thread that was made before the filter
	listener, confineErr = c.confine()
	for confined.Store(true); !sent.Load(); {
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	if confineErr == nil && lookErr == nil {
		lookErr = fmt.Errorf("start %s: %w", path, syscall.Exec(path, c.Job.Command, c.Job.Env))
	}
	fmt.Fprintln(os.Stderr, errors.Join(confineErr, lookErr))
}
