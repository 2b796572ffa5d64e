package recorder

import (
	"errors"

	"golang.org/x/sys/unix"
)

func ptrace(request, pid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(pid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// awaitStop waits until a tracee has stopped or ended.
func awaitStop(pid int) (unix.WaitStatus, error) {
	for {
		var status unix.WaitStatus
		if _, err := unix.Wait4(pid, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}

// ptraceEvent returns the PTRACE_EVENT that a tracee has stopped for, or 0 if it has stopped for a signal.
func ptraceEvent(status unix.WaitStatus) int { return int(status >> 16) }

// pendingSignal returns the signal that a tracee has stopped for, or 0. It must get that signal as it goes on.
func pendingSignal(status unix.WaitStatus) uintptr {
	if ptraceEvent(status) != 0 {
		return 0
	}
	return uintptr(status.StopSignal())
}
