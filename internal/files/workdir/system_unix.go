//go:build unix

package workdir

import (
	"os"
	"os/exec"
	"syscall"
)

// removeScript makes folders writable first: Go's module cache and hostile
// builds both leave read-only ones.
const removeScript = `rm -rf -- "$1" 2>/dev/null || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }`

func removeAll(folder string) { _ = shell(removeScript, folder).Run() }

// startJanitor starts a process that removes a folder when remove is called, or when ours ends, however it ends:
// the kernel then closes the pipe that the janitor is reading.
func startJanitor(folder string) (remove func(), err error) {
	janitor := shell("read _; "+removeScript, folder)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		_ = pipe.Close()
		_ = janitor.Wait()
	}, janitor.Start()
}

// shell returns the command that runs script with argument as its $1.
func shell(script, argument string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script, "sh", argument)
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	return cmd
}

// Lock takes a folder for this process until it unlocks it or dies. If another has it, Lock waits or fails.
func Lock(path string, wait bool) (unlock func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		_ = file.Close()
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// share waits for a shared lock on an open folder, which lasts until that is closed.
func share(folder *os.File) { _ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH) }
