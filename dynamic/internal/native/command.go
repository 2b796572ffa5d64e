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

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/sandbox"
)

// The exit statuses that a shell would give.
const (
	statusNotStarted = 127
	statusSignalled  = 128 // plus the number of the signal
	statusKilled     = statusSignalled + int(unix.SIGKILL)
)

// command is the job's first process, as init sees it.
type command struct {
	config
	pid atomic.Int64
}

// confinement is what came of confining a thread.
type confinement struct {
	listener int // the seccomp listener, or noFD
	err      error
}

// launch confines one thread and starts the command from it, so that the
// command inherits the confinement and init's other threads stay free of it.
func (c *command) launch() {
	path, findErr := c.findProgram()
	confined := make(chan confinement)
	proceed := make(chan struct{})
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread ends with this goroutine
		listener, err := c.confine()
		confined <- confinement{listener: listener, err: err}
		if err != nil {
			return
		}
		<-proceed
		if findErr != nil {
			started <- findErr
			return
		}
		started <- c.start(path)
	}()
	// sendmsg is recorded, so the confined thread could not hand over its own listener.
	result := <-confined
	_ = sendReply(result.err, result.listener)
	if result.err != nil {
		return
	}
	if result.listener != noFD {
		_ = unix.Close(result.listener)
	}
	close(proceed)
	startErr := <-started
	go c.reap(startErr)
}

// findProgram takes on the job's PATH and working folder, and looks up the command's program with those.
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

// start forks the command from this thread.
func (c *command) start(path string) error {
	attributes := &syscall.ProcAttr{
		Env:   c.Job.Env,
		Files: []uintptr{stdinFD, stdoutFD, stderrFD},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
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

// reap reports the command's exit, or that it could not be started, and goes on collecting its orphans.
func (c *command) reap(startErr error) {
	releaseStdio()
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

// releaseStdio lets go of the command's input and output. While init holds those pipes, the supervisor cannot see
// the command close them.
func releaseStdio() {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	_ = unix.Dup3(null, stdinFD, 0)
	_ = unix.Dup3(null, stdoutFD, 0)
}

func exitStatus(status unix.WaitStatus) int {
	if status.Signaled() {
		return statusSignalled + int(status.Signal())
	}
	return status.ExitStatus()
}

// everyProcess, as the pid of kill(2), means every process of this namespace but init.
const everyProcess = -1

// sendSignal carries out an opSignal for the command with a pid, which is zero before its start.
func sendSignal(pid int, req request) error {
	if pid == 0 {
		return errors.New("the command is not running")
	}
	if req.All {
		return unix.Kill(everyProcess, req.Signal)
	}
	return unix.Kill(pid, req.Signal)
}
