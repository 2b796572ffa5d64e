package box

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// InitProgram returns the path of vet-init. It looks only beside this program: one found on the PATH could be anyone's.
func InitProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program := filepath.Join(filepath.Dir(self), "vet-init")
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("vet-init is not beside vet, in %s\n  next: install all the programs from bin/", filepath.Dir(self))
	}
	return program, nil
}

// StartTied starts a process that dies with this one, and returns a channel that is closed when it is gone.
func StartTied(cmd *exec.Cmd) (gone <-chan struct{}, err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.SysProcAttr.Setsid = syscall.SIGKILL, true // no terminal to read from or type into
	started, ended := make(chan error), make(chan struct{})
	go func() {
		// The parent-death signal follows the thread and not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
			close(ended)
		}
	}()
	return ended, <-started
}
