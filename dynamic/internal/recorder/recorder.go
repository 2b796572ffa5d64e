// Package recorder turns a sandbox's system calls into events. It only records:
// a call's arguments can change after they are read, so namespaces do the enforcing.
package recorder

import (
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
)

// Network is told of each destination while the call that names it is paused.
type Network interface {
	// Expect readies an answer at the address. It returns the name that the
	// address stands for, and whether the attempt is worth an event.
	Expect(protocol string, to netip.AddrPort, by trace.Process) (host string, notable bool)
	// Yield frees a port that the server is about to bind.
	Yield(port uint16)
}

// Recorder serves one sandbox's seccomp listener.
type Recorder struct {
	listener  int
	root      int
	log       *trace.Log
	network   Network
	clock     *Clock // nil when the sandbox sees the true time
	processes map[uint32]trace.Process
	workers   sync.WaitGroup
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

// Start serves listener, which it takes over, until the sandbox has no process left.
func Start(listener, root int, log *trace.Log, network Network, clock *Clock) *Recorder {
	r := &Recorder{listener: listener, root: root, log: log, network: network, clock: clock, processes: map[uint32]trace.Process{}}
	// Hands the CPU straight over on each call; older kernels do without.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	r.workers.Go(r.serve)
	return r
}

// Wait returns once the sandbox is gone and its last call is recorded.
func (r *Recorder) Wait() {
	r.workers.Wait()
	_ = unix.Close(r.listener)
}

func (r *Recorder) serve() {
	for {
		ready := []unix.PollFd{{Fd: int32(r.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if r.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) == nil {
			r.handle(n)
		}
	}
}

func (r *Recorder) handle(n notification) {
	var err error
	if call, ok := syscalls.Files[n.call]; ok {
		var missing bool
		// An exec that is going to fail needs no clock, and its caller is gone too soon to be traced.
		if missing, err = r.recordFile(n, call); call.Op == syscalls.Exec && !missing {
			r.noteLoss(n, err)
			r.proceedToExec(n)
			return
		}
	} else if name, ok := refusal(n); ok {
		r.add(n, trace.Event{Kind: trace.Refused, Detail: name})
		r.fail(n, unix.EPERM)
		return
	} else if r.clock != nil && r.answerClock(n) {
		return
	} else {
		err = r.recordSocket(n)
	}
	r.noteLoss(n, err)
	r.proceed(n)
}

// noteLoss counts a call that could not be read, unless the call is going to
// fail for the same reason or its process is already dead.
func (r *Recorder) noteLoss(n notification, err error) {
	if err != nil && !errors.Is(err, errInvalidArgument) && r.waiting(n) {
		r.log.Lose()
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
	r.log.Add(event)
}

func (r *Recorder) ioctl(request uintptr, argument unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(r.listener), request, uintptr(argument)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// waiting reports whether the call is still paused, and so its thread still the same.
func (r *Recorder) waiting(n notification) bool {
	return r.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id)) == nil
}

// respond can fail only because the caller has died or been interrupted.
func (r *Recorder) respond(answer response) {
	_ = r.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

func (r *Recorder) proceed(n notification) {
	r.respond(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (r *Recorder) fail(n notification, errno unix.Errno) {
	r.respond(response{id: n.id, errno: -int32(errno)})
}
