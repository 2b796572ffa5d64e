// Package recorder turns a sandbox's system calls into events. It only records:
// a call's arguments can change after they are read, so namespaces and Landlock do the enforcing.
package recorder

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/dynamic/internal/writes"
)

// Config is what a Recorder works with.
type Config struct {
	View
	Log      *trace.Log
	Network  box.Network
	Clock    *box.Clock     // nil when the sandbox sees the true time
	Programs []string       // if set, all that may be started
	Writes   *writes.Broker // if set, it decides each change to a file, and no such change is recorded
}

// Recorder serves the calls that one sandbox's filter pauses. A nil one records nothing.
type Recorder struct {
	Config
	interceptor
	processes map[uint32]trace.Process // by thread id
	workers   sync.WaitGroup
	handling  atomic.Int32 // how many calls are being recorded now
	redirect  vdsoRedirect
	sleeps    sync.Map // the unfinished sleep of each thread that has one, by its id
}

// newRecorder returns a Recorder that still lacks its interceptor.
func newRecorder(config Config) *Recorder {
	return &Recorder{Config: config, processes: map[uint32]trace.Process{}}
}

// interceptor is the kernel's way of pausing a call for the recorder: a seccomp listener, or ptrace.
type interceptor interface {
	// isPaused reports whether the call is still paused, and so its thread still the same.
	isPaused(notification) bool
	// respond ends the pause. It can fail only because the caller has died or been interrupted.
	respond(response)
	// proceedToExec lets an exec go on, and sees to it that the new program gets the sandbox's time.
	proceedToExec(notification)
	// copyMemory reads or writes a paused thread's memory, and returns how many bytes it copied.
	copyMemory(thread int, address uint64, data []byte, write bool) (int, error)
	// interrupt ends the calls that a signal could not.
	interrupt()
}

// notification is a paused call. It has the layout of the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32 // flags
	call   uint32
	_      uint32 // architecture
	_      uint64 // instruction pointer
	args   [6]uint64
}

// response says how a paused call goes on. It has the layout of the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32 // negated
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

// handle records a paused call, and sees to it that the call gets a response.
func (r *Recorder) handle(n notification) {
	r.handling.Add(1)
	defer r.handling.Add(-1)
	if call, namesFile := syscalls.Files[n.call]; namesFile {
		r.handleFileCall(n, call)
		return
	}
	if name, isRefused := refusedCall(n); isRefused {
		r.add(n, trace.Event{Kind: trace.Refused, Detail: name})
		r.fail(n, unix.EPERM)
		return
	}
	if r.Clock != nil && r.handleClockCall(n) {
		return
	}
	r.noteLoss(n, r.recordSocket(n))
	r.proceed(n)
}

func (r *Recorder) handleFileCall(n notification, call syscalls.FileCall) {
	if r.Writes != nil && call.Op != syscalls.Exec {
		r.handleWrite(n, call)
		return
	}
	event, err := r.recordFile(n, call)
	r.noteLoss(n, err)
	switch {
	case call.Op != syscalls.Exec:
		r.proceed(n)
	case isSurelyMissing(event):
		// An exec that is going to fail needs no clock, and its caller is gone too soon to be traced.
		r.proceed(n)
	case !box.MayStart(r.Programs, event.Path):
		r.fail(n, unix.EACCES)
	default:
		clear(r.processes) // the thread ids of this process are about to mean another program
		r.proceedToExec(n)
	}
}

// isSurelyMissing reports whether the caller will not find the file either. Under /proc it sees other files than
// the recorder does.
func isSurelyMissing(event trace.Event) bool {
	isInProc := strings.HasPrefix(event.Path, "/proc/") || strings.HasPrefix(event.Named, "/proc/")
	return event.Missing && !isInProc
}

// noteLoss counts a call that could not be read, unless the call is going to
// fail for the same reason or its process is already dead.
func (r *Recorder) noteLoss(n notification, err error) {
	if err == nil || errors.Is(err, errInvalidArgument) || errors.Is(err, unix.ESRCH) {
		return
	}
	if r.isPaused(n) {
		r.Log.Lose(1)
	}
}

// refusedCall names a call that is to be refused. The filter pauses clone and socket only in their forbidden forms.
func refusedCall(n notification) (name string, isRefused bool) {
	switch n.call {
	case unix.SYS_CLONE:
		return "clone into a new namespace", true
	case unix.SYS_SOCKET:
		return describeSocket(uint32(n.args[0]), uint32(n.args[1]), uint32(n.args[2])), true
	}
	name, isRefused = syscalls.Refused[n.call]
	return name, isRefused
}

// describeSocket names a forbidden socket, given the arguments of socket(2).
func describeSocket(family, kind, protocol uint32) string {
	isICMP := protocol == unix.IPPROTO_ICMP || protocol == unix.IPPROTO_ICMPV6
	switch {
	case family == unix.AF_VSOCK:
		return "vsock socket"
	case family != unix.AF_PACKET && isICMP:
		return "ICMP socket"
	case family == unix.AF_PACKET || kind&syscalls.SocketTypeMask == unix.SOCK_RAW:
		return "raw socket"
	}
	return fmt.Sprintf("socket of family %d, protocol %d", family, protocol)
}

// add logs an event as the doing of the process that made a call.
func (r *Recorder) add(n notification, event trace.Event) {
	event.Process = r.process(n.thread)
	r.Log.Add(event)
}

// proceed lets the kernel carry out a call.
func (r *Recorder) proceed(n notification) {
	r.respond(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// succeed makes a call return a value, without the kernel carrying it out.
func (r *Recorder) succeed(n notification, value int64) {
	r.respond(response{id: n.id, value: value})
}

// fail makes a call return an error, without the kernel carrying it out.
func (r *Recorder) fail(n notification, errno unix.Errno) {
	r.respond(response{id: n.id, errno: -int32(errno)})
}
