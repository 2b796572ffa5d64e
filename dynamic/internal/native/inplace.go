package native

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/internal/sandbox"
)

// inPlaceInit is an initProcess that is this very process, the first of a container.
type inPlaceInit struct {
	box        *Box
	commandPID atomic.Int64
	reaper     sync.WaitGroup
	killOnce   sync.Once
	ended      chan struct{}
}

func (p *inPlaceInit) boot() (int, error) {
	catchAllSignals()
	if err := becomeUndumpable(); err != nil {
		return noFD, err
	}
	return openRoot()
}

// launch starts the command by way of the starter, a second copy of this program. The recorder could not read a
// mere fork of a process that is not dumpable.
func (p *inPlaceInit) launch(record recorder.Config) (*recorder.Recorder, error) {
	pid, err := p.forkStarter()
	if err != nil {
		return nil, err
	}
	p.commandPID.Store(int64(pid))
	var started *recorder.Recorder
	reapAll := p.reapAll
	if p.box.config.Mode.Traced {
		if started, err = recorder.Trace(pid, record, p.noteExit); err != nil {
			return nil, fmt.Errorf("trace the command: %w", err)
		}
		reapAll = started.Wait // a tracer collects every process itself
	}
	p.reaper.Go(func() {
		reapAll()
		// The exit goes unnoted if the recorder collected the command in the middle of an exec.
		p.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: statusKilled})
	})
	if err := p.box.sendConfig(); err != nil {
		return started, err
	}
	listener, err := awaitReply(int(p.box.channels[requestFD].ours.Fd()))
	if listener != noFD {
		started = recorder.Listen(listener, record)
	}
	return started, err
}

// forkStarter starts the process that runs runStarter. That gets every channel but statusFD.
func (p *inPlaceInit) forkStarter() (pid int, err error) {
	defer p.box.channels.closeTheirs()
	attributes := &syscall.ProcAttr{Env: []string{"GOMAXPROCS=2"}, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, inherited := range p.box.channels[:statusFD] {
		attributes.Files = append(attributes.Files, inherited.theirs.Fd())
	}
	return syscall.ForkExec(os.Args[0], []string{starterName}, attributes)
}

// noteExit is told of each process that has ended. Only the command's first ends the sandbox.
func (p *inPlaceInit) noteExit(pid int, status unix.WaitStatus) {
	if int64(pid) == p.commandPID.Load() {
		p.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: exitStatus(status)})
	}
}

// reapAll collects every process until none is left. It looks before it takes, since a ptrace stop is for the
// recorder to collect.
func (p *inPlaceInit) reapAll() {
	for {
		child, err := peekAtChild()
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return
		case child.code == childTrapped:
			time.Sleep(200 * time.Microsecond)
		default:
			var status unix.WaitStatus
			if pid, _ := unix.Wait4(int(child.pid), &status, unix.WNOHANG|unix.WALL, nil); pid > 0 {
				p.noteExit(pid, status)
			}
		}
	}
}

// childInfo is the kernel's siginfo_t, as waitid(2) fills it in.
type childInfo struct {
	signal, errno, code, _, pid int32
	_                           [108]byte
}

const childTrapped = 4 // CLD_TRAPPED

// peekAtChild waits until some child has exited or is trapped, and leaves it to be collected.
func peekAtChild() (childInfo, error) {
	var info childInfo
	err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&info)), unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
	return info, err
}

func (p *inPlaceInit) ask(req request) (int, error) {
	switch req.Op {
	case opSocket:
		return openSocket(req.Network, req.Address)
	case opSignal:
		return noFD, sendSignal(int(p.commandPID.Load()), req)
	default:
		return noFD, errors.New("a container can take no more addresses")
	}
}

func (p *inPlaceInit) kill() {
	p.killOnce.Do(func() {
		go func() {
			p.reaper.Wait()
			close(p.ended)
		}()
		go p.killUntilGone()
	})
}

// killUntilGone repeats the signal, since gVisor lets a child that is being forked slip past one.
func (p *inPlaceInit) killUntilGone() {
	for {
		_ = unix.Kill(everyProcess, unix.SIGKILL)
		select {
		case <-p.ended:
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *inPlaceInit) gone() <-chan struct{} { return p.ended }
