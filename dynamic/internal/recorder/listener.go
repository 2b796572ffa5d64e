package recorder

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listener is an interceptor that uses seccomp's user notification.
type listener struct {
	recorder *Recorder
	conn     syscall.RawConn
}

// Listen serves a seccomp listener, which it takes over, until the sandbox has no process left.
func Listen(fd int, config Config) *Recorder {
	// This hands the CPU straight over on each call. Older kernels do without.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	file := os.NewFile(uintptr(fd), "seccomp")
	conn, _ := file.SyscallConn()
	r := newRecorder(config)
	l := listener{recorder: r, conn: conn}
	r.interceptor = l
	r.workers.Go(func() {
		defer file.Close()
		l.serve(fd)
	})
	return r
}

func (l listener) serve(fd int) {
	for {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(polled, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || polled[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			l.recorder.handle(n)
		}
	}
}

// ioctl makes a request of the listener. That fails once the listener is closed.
func (l listener) ioctl(request uintptr, argument unsafe.Pointer) (succeeded bool) {
	errno := unix.EINTR
	_ = l.conn.Control(func(fd uintptr) {
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
		}
	})
	return errno == 0
}

func (l listener) isPaused(n notification) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
}

func (l listener) respond(answer response) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

// interrupt has nothing to do, since a signal ends a call that waits for a listener.
func (listener) interrupt() {}

func (listener) copyMemory(thread int, address uint64, data []byte, write bool) (int, error) {
	if mustUseProc() {
		return copyThroughProc(thread, address, data, write)
	}
	return copyDirectly(thread, address, data, write)
}

// proceedToExec traces the process only for the instant of the exec, so that it never sees a tracer.
func (l listener) proceedToExec(n notification) {
	r := l.recorder
	if r.Clock == nil {
		r.proceed(n)
		return
	}
	r.handling.Add(1)
	r.workers.Go(func() {
		defer r.handling.Add(-1)
		runtime.LockOSThread() // a tracee answers only to the thread that seized it
		defer runtime.UnlockOSThread()
		err := l.execOnSandboxTime(n)
		hasDied := errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ECHILD)
		if err != nil && !hasDied {
			r.Log.Lose(1)
		}
	})
}

// execOnSandboxTime lets an exec go on, and patches or hides the vDSO before the new program's first instruction.
func (l listener) execOnSandboxTime(n notification) error {
	thread := int(n.thread)
	leader := readProcessIDs(thread).pid
	seizeErr := l.seize(n)
	if seizeErr != nil && !l.isPaused(n) {
		return nil // a signal has interrupted it, and it will ask again
	}
	l.recorder.proceed(n)
	if seizeErr != nil {
		return seizeErr
	}
	// A failed exec raises no event, so ask for a stop either way.
	_ = unix.PtraceInterrupt(thread)
	status, err := awaitStop(thread)
	if errors.Is(err, unix.ECHILD) {
		thread = leader // an exec from another thread takes over the leader's id
		status, err = awaitStop(thread)
	}
	if err != nil {
		return err
	}
	if !status.Stopped() {
		return nil
	}
	var hideErr error
	if ptraceEvent(status) == unix.PTRACE_EVENT_EXEC && !l.recorder.prepareVDSO(thread) {
		hideErr = l.hideVDSOOf(thread)
	}
	return errors.Join(hideErr, ptrace(unix.PTRACE_DETACH, thread, pendingSignal(status)))
}

// seize starts to trace the thread of a paused call. It retries, since a shell tries each folder of its PATH in turn,
// and may still be traced from the last of those.
func (l listener) seize(n notification) error {
	const maxRetries = 1000
	err := ptrace(unix.PTRACE_SEIZE, int(n.thread), unix.PTRACE_O_TRACEEXEC)
	for retry := 0; errors.Is(err, unix.EPERM) && retry < maxRetries && l.isPaused(n); retry++ {
		time.Sleep(100 * time.Microsecond)
		err = ptrace(unix.PTRACE_SEIZE, int(n.thread), unix.PTRACE_O_TRACEEXEC)
	}
	return err
}

func (l listener) hideVDSOOf(pid int) error {
	stack, err := stackStart(pid)
	if err != nil {
		return err
	}
	return hideVDSO(memory{interceptor: l, thread: pid}, stack)
}
