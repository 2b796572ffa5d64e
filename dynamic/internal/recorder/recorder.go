// Package recorder turns a sandbox's system calls into events. It only records:
// a call's arguments can change after they are read, so namespaces do the enforcing.
package recorder

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
)

// Config is what a Recorder works with.
type Config struct {
	View
	Log      *trace.Log
	Network  box.Network
	Clock    *box.Clock // nil when the sandbox sees the true time
	Programs []string   // if set, all that may be started
}

// Recorder serves the calls that one sandbox's filter pauses. A nil one records nothing.
type Recorder struct {
	Config
	pauser
	processes map[uint32]trace.Process
	workers   sync.WaitGroup
	handling  atomic.Int32
}

// pauser is the kernel's way of holding a call for the recorder.
type pauser interface {
	// waiting reports whether the call is still paused, and so its thread still the same.
	waiting(notification) bool
	// respond can fail only because the caller has died or been interrupted.
	respond(response)
	// proceedToExec lets an exec go on. Under a moved clock it also hides the vDSO
	// from the new program, which then has to ask the kernel for the time.
	proceedToExec(notification)
	// move reads or writes a paused thread's memory.
	move(thread int, address uint64, data []byte, write bool) (int, error)
	// interrupt ends the calls that a signal could not.
	interrupt()
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	call   uint32
	_      uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// Wait returns once the sandbox is gone and its last call is recorded.
func (r *Recorder) Wait() {
	if r != nil {
		r.workers.Wait()
	}
}

// Busy reports whether a call is waiting to be recorded.
func (r *Recorder) Busy() bool { return r != nil && r.handling.Load() > 0 }

// Interrupt wakes the sleepers, so that they see a signal that was just sent.
func (r *Recorder) Interrupt() {
	if r != nil {
		r.interrupt()
	}
}

func (r *Recorder) handle(n notification) {
	r.handling.Add(1)
	defer r.handling.Add(-1)
	if call, ok := syscalls.Files[n.call]; ok {
		event, err := r.recordFile(n, call)
		r.noteLoss(n, err)
		switch {
		// An exec that is going to fail needs no clock, and its caller is gone too soon to be traced.
		case call.Op != syscalls.Exec || event.Missing && !isInProc(event.Path) && !isInProc(event.Named):
			r.proceed(n)
		case !box.MayStart(r.Programs, event.Path):
			r.fail(n, unix.EACCES)
		default:
			clear(r.processes) // the thread ids of this process are about to mean another program
			r.proceedToExec(n)
		}
	} else if name, ok := refusal(n); ok {
		r.add(n, trace.Event{Kind: trace.Refused, Detail: name})
		r.fail(n, unix.EPERM)
	} else if r.Clock == nil || !r.answerClock(n) {
		r.noteLoss(n, r.recordSocket(n))
		r.proceed(n)
	}
}

// noteLoss counts a call that could not be read, unless the call is going to
// fail for the same reason or its process is already dead.
func (r *Recorder) noteLoss(n notification, err error) {
	if err != nil && !errors.Is(err, errInvalidArgument) && !errors.Is(err, unix.ESRCH) && r.waiting(n) {
		r.Log.Lose(1)
	}
}

func refusal(n notification) (string, bool) {
	switch n.call {
	case unix.SYS_CLONE:
		return "clone into a new namespace", true
	case unix.SYS_SOCKET:
		family, kind, protocol := uint32(n.args[0]), uint32(n.args[1])&0xf, uint32(n.args[2])
		switch {
		case family == unix.AF_VSOCK:
			return "vsock socket", true
		case family != unix.AF_PACKET && (protocol == unix.IPPROTO_ICMP || protocol == unix.IPPROTO_ICMPV6):
			return "ICMP socket", true
		case family == unix.AF_PACKET || kind == unix.SOCK_RAW:
			return "raw socket", true
		}
		return fmt.Sprintf("socket of family %d, protocol %d", family, protocol), true
	}
	name, ok := syscalls.Refused[n.call]
	return name, ok
}

func (r *Recorder) add(n notification, event trace.Event) {
	event.Process = r.process(n.thread)
	r.Log.Add(event)
}

func (r *Recorder) proceed(n notification) {
	r.respond(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (r *Recorder) fail(n notification, errno unix.Errno) {
	r.respond(response{id: n.id, errno: -int32(errno)})
}
