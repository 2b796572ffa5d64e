package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/internal/sandbox"
)

// statusNotStarted is the status that a shell gives a command it cannot run.
const statusNotStarted = 127

const statusKilled = 128 + int(unix.SIGKILL)

// command is the job's first process, as init sees it.
type command struct {
	config
	pid atomic.Int64
}

// launch confines one thread and starts the command from it, so that the
// command inherits the confinement and init's other threads stay free of it.
func (c *command) launch() {
	path, lookErr := c.findProgram()
	type outcome struct {
		listener int
		err      error
	}
	confined, proceed, started := make(chan outcome), make(chan struct{}), make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread ends with this goroutine
		listener, err := c.confine()
		confined <- outcome{listener, err}
		if err == nil {
			<-proceed
			started <- c.start(path, lookErr)
		}
	}()
	// sendmsg is recorded, so the confined thread could not hand over its own listener.
	result := <-confined
	_ = send(requestFD, replyFor(result.err), result.listener)
	if result.err != nil {
		return
	}
	if result.listener != noFD {
		_ = unix.Close(result.listener)
	}
	close(proceed)
	go c.reap(<-started)
}

func (c *command) findProgram() (string, error) {
	for _, variable := range c.Job.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", value)
		}
	}
	if err := os.Chdir(c.Job.Dir); err != nil {
		return "", err
	}
	return exec.LookPath(c.Job.Command[0])
}

// confine returns the seccomp listener, or noFD when nothing is recorded.
func (c *command) confine() (int, error) {
	if err := errors.Join(c.setLimits(), c.dropPrivileges(), restrictPrograms(c.Job.Programs)); err != nil {
		return noFD, err
	}
	filter, err := syscalls.Filter(c.Mode)
	if err != nil {
		return noFD, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	var flags uintptr
	if c.Mode.Notifies() && !c.Mode.Traced {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return noFD, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	if flags == 0 {
		return noFD, nil
	}
	return int(listener), nil
}

// setLimits sets backstops above the limits, which the watchdog enforces and names.
func (c *command) setLimits() error {
	const initThreads = 32
	limits := c.Job.Limits
	for resource, value := range map[int]uint64{
		unix.RLIMIT_NPROC:  uint64(limits.Processes + initThreads),
		unix.RLIMIT_DATA:   uint64(4*limits.MemoryBytes + 2<<30), // address space, which runtimes reserve generously
		unix.RLIMIT_FSIZE:  uint64(limits.ScratchBytes + 1),
		unix.RLIMIT_NOFILE: 8192,
		unix.RLIMIT_CORE:   0,
	} {
		if resource == unix.RLIMIT_NPROC && c.InPlace {
			continue // it would count all that this user runs on the host
		}
		var current syscall.Rlimit
		if err := syscall.Getrlimit(resource, &current); err != nil {
			return err
		}
		value = min(value, current.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("set resource limit %d: %w", resource, err)
		}
	}
	return nil
}

// dropPrivileges leaves this thread nothing that would survive an exec.
func (c *command) dropPrivileges() error {
	for capability := uintptr(0); !c.InPlace; capability++ { // a container starts with none
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	var kept [2]unix.CapUserData
	if c.OwnUser {
		// Both are lost as the command changes user.
		kept[0].Permitted = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
		kept[0].Effective = kept[0].Permitted
	}
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &kept[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func (c *command) start(path string, lookErr error) error {
	if lookErr != nil {
		return lookErr
	}
	attributes := &syscall.ProcAttr{Env: c.Job.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}}
	if c.OwnUser {
		attributes.Sys.Credential = &syscall.Credential{Uid: sandbox.UserID, Gid: sandbox.UserID}
	}
	pid, err := syscall.ForkExec(path, c.Job.Command, attributes)
	if err != nil {
		return fmt.Errorf("start %s: %w", path, err)
	}
	c.pid.Store(int64(pid))
	return nil
}

// reap reports the command's exit and goes on collecting its orphans.
func (c *command) reap(startErr error) {
	// While init holds the pipes, the supervisor cannot see the command close them.
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Dup3(null, 0, 0), unix.Dup3(null, 1, 0)
	}
	if startErr != nil {
		fmt.Fprintln(os.Stderr, startErr)
		_ = send(statusFD, reply{Status: statusNotStarted}, noFD)
		return
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		if int64(pid) == c.pid.Load() {
			_ = send(statusFD, reply{Status: exitStatus(status)}, noFD)
		}
	}
}

func exitStatus(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func sendSignal(pid int, req request) error {
	if pid == 0 {
		return errors.New("the command is not running")
	}
	if req.All {
		pid = -1 // every process of this namespace but init
	}
	return unix.Kill(pid, req.Signal)
}
