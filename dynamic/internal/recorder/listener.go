package recorder

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// listener pauses calls with seccomp's user notification.
type listener struct {
	recorder *Recorder
	fd       syscall.RawConn
}

// Listen serves a seccomp listener, which it takes over, until the sandbox has no process left.
func Listen(fd int, config Config) *Recorder {
	// Hands the CPU straight over on each call; older kernels do without.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	file := os.NewFile(uintptr(fd), "seccomp")
	raw, _ := file.SyscallConn()
	r := &Recorder{Config: config, processes: map[uint32]trace.Process{}}
	l := listener{r, raw}
	r.pauser = l
	r.workers.Go(func() {
		defer file.Close()
		l.serve(fd)
	})
	return r
}

func (l listener) serve(fd int) {
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			l.recorder.handle(n)
		}
	}
}

func (l listener) ioctl(request uintptr, argument unsafe.Pointer) (succeeded bool) {
	errno := unix.EINTR
	_ = l.fd.Control(func(fd uintptr) {
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
		}
	})
	return errno == 0
}

func (l listener) waiting(n notification) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
}

func (l listener) respond(answer response) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

func (listener) interrupt() {}

func (listener) move(thread int, address uint64, data []byte, write bool) (int, error) {
	if mustUseProc() {
		return moveThroughProc(thread, address, data, write)
	}
	return moveDirectly(thread, address, data, write)
}

// proceedToExec traces the process only for that instant, so it never sees a tracer.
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
		if err := l.execWithoutVDSO(n); err != nil && !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.ECHILD) {
			r.Log.Lose(1)
		}
	})
}

func (l listener) execWithoutVDSO(n notification) error {
	pid := int(n.thread)
	leader := readStatus(pid)["Tgid"]
	err := ptrace(unix.PTRACE_SEIZE, pid, unix.PTRACE_O_TRACEEXEC)
	// A shell tries each folder of its PATH in turn, and may still be held from the last try.
	for try := 0; errors.Is(err, unix.EPERM) && try < 1000 && l.waiting(n); try++ {
		time.Sleep(100 * time.Microsecond)
		err = ptrace(unix.PTRACE_SEIZE, pid, unix.PTRACE_O_TRACEEXEC)
	}
	if err != nil && !l.waiting(n) {
		return nil // a signal has interrupted it, and it will ask again
	}
	l.recorder.proceed(n)
	if err != nil {
		return err
	}
	// A failed exec raises no event, so ask for a stop either way.
	_ = unix.PtraceInterrupt(pid)
	status, err := awaitStop(pid)
	if errors.Is(err, unix.ECHILD) {
		pid = leader // an exec from another thread takes over the leader's id
		status, err = awaitStop(pid)
	}
	if err != nil || !status.Stopped() {
		return err
	}
	var pending uintptr
	switch status >> 16 {
	case unix.PTRACE_EVENT_EXEC:
		var stack uint64
		if stack, err = stackStart(pid); err == nil {
			err = hideVDSO(memory{l, pid}, stack)
		}
	case 0:
		pending = uintptr(status.StopSignal())
	}
	return errors.Join(err, ptrace(unix.PTRACE_DETACH, pid, pending))
}

func awaitStop(pid int) (status unix.WaitStatus, err error) {
	for {
		if _, err = unix.Wait4(pid, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}
