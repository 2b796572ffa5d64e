package recorder

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Keys of the auxiliary vector.
const (
	auxEnd    = 0
	auxIgnore = 1
	auxVDSO   = 33
)

// proceedToExec lets an exec go on. Under a moved clock it also hides the vDSO
// from the new program, which then has to ask the kernel for the time. The
// process is traced only for that instant, so it never sees a tracer.
func (r *Recorder) proceedToExec(n notification) {
	clear(r.processes) // the thread ids of this process are about to mean another program
	if r.clock == nil {
		r.proceed(n)
		return
	}
	r.workers.Go(func() {
		runtime.LockOSThread() // a tracee answers only to the thread that seized it
		defer runtime.UnlockOSThread()
		if err := r.execWithoutVDSO(n); err != nil && !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.ECHILD) {
			r.log.Lose()
		}
	})
}

func (r *Recorder) execWithoutVDSO(n notification) error {
	pid := int(n.thread)
	leader := readStatus(pid)["Tgid"]
	err := ptrace(unix.PTRACE_SEIZE, pid, unix.PTRACE_O_TRACEEXEC)
	// A shell tries each folder of its PATH in turn, and may still be held from the last try.
	for try := 0; errors.Is(err, unix.EPERM) && try < 1000 && r.waiting(n); try++ {
		time.Sleep(100 * time.Microsecond)
		err = ptrace(unix.PTRACE_SEIZE, pid, unix.PTRACE_O_TRACEEXEC)
	}
	r.proceed(n)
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
		err = hideVDSO(pid)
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

func ptrace(request, pid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(pid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// hideVDSO edits a fresh stack: argc, argv…, 0, envp…, 0, then pairs of key and value.
func hideVDSO(pid int) error {
	address, err := stackStart(pid)
	if err != nil {
		return err
	}
	mem := memory(pid)
	address += 8
	for ends := 0; ends < 2; address += 8 {
		word, err := mem.word(address)
		if err != nil {
			return err
		}
		if word == 0 {
			ends++
		}
	}
	for ; ; address += 16 {
		switch key, err := mem.word(address); {
		case err != nil || key == auxEnd:
			return err
		case key == auxVDSO:
			return mem.writeWords(address, auxIgnore, 0)
		}
	}
}

func stackStart(pid int) (uint64, error) {
	const startStackAfterName = 25
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, unix.ESRCH
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startStackAfterName {
		return 0, errors.New("short process status")
	}
	return strconv.ParseUint(fields[startStackAfterName], 10, 64)
}
