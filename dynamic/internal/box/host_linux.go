package box

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// StartTied starts a process that dies with this one, and returns a channel that is closed when it is gone.
func StartTied(cmd *exec.Cmd) (gone <-chan struct{}, err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	cmd.SysProcAttr.Setsid = true // so that it has no terminal to read from or type into
	started := make(chan error)
	ended := make(chan struct{})
	go func() {
		// The parent-death signal follows the thread and not the process, so this thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		_ = cmd.Wait()
		close(ended)
	}()
	return ended, <-started
}

// SocketPair returns a connection, and its other end for a child to inherit.
func SocketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ourFile := os.NewFile(uintptr(fds[0]), "socket")
	defer ourFile.Close()
	theirs = os.NewFile(uintptr(fds[1]), "socket")
	conn, err := net.FileConn(ourFile)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// Kernel returns the release of the kernel that this process runs on.
func Kernel() string {
	var system unix.Utsname
	_ = unix.Uname(&system)
	return unix.ByteSliceToString(system.Release[:])
}
