package writes

import (
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
)

// carryOut makes a call at places that were checked. The second is where a rename or a link comes from.
func carryOut(call Call, places []place) Result {
	at := places[0]
	from := places[len(places)-1]
	switch call.Op {
	case syscalls.Open:
		fd, err := open(at, call.Flags, call.Mode)
		if err != nil {
			return Result{Err: err}
		}
		return Result{Opened: &fd}
	case syscalls.Truncate:
		return Result{Err: truncate(at, call.Length)}
	case syscalls.MakeFolder:
		return Result{Err: unix.Mkdirat(at.folder, at.name, call.Mode)}
	case syscalls.MakeNode:
		return Result{Err: unix.Mknodat(at.folder, at.name, call.Mode, 0)}
	case syscalls.Symlink:
		return Result{Err: unix.Symlinkat(call.Target, at.folder, at.name)}
	case syscalls.Delete:
		return Result{Err: unix.Unlinkat(at.folder, at.name, call.Flags)}
	case syscalls.Rename:
		return Result{Err: unix.Renameat2(from.folder, from.name, at.folder, at.name, uint(call.Flags))}
	case syscalls.Link:
		// With a slash at its end, the kernel would follow a link there.
		return Result{Err: unix.Linkat(from.folder, strings.TrimSuffix(from.name, "/"), at.folder, at.name, 0)}
	}
	return Result{Err: unix.EPERM}
}

// open never waits, as it otherwise would for the other end of a pipe, and all the server's calls with it.
func open(at place, flags int, mode uint32) (int, error) {
	if flags&unix.O_TMPFILE == unix.O_TMPFILE {
		return -1, unix.EOPNOTSUPP // programs then make a file with a name
	}
	if strings.HasSuffix(at.name, "/") {
		return -1, unix.EISDIR
	}
	const safeguards = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(at.folder, at.name, flags&^unix.O_PATH|safeguards, mode)
	if err != nil {
		return -1, err
	}
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func truncate(at place, length int64) error {
	fd, err := open(at, unix.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Ftruncate(fd, length)
}

// withoutCapabilities runs work with the server's own access to files. The two have one user, but vet may be root.
func withoutCapabilities(work func()) error {
	runtime.LockOSThread()
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(header, &held[0]); err != nil {
		return err
	}
	lowered := held
	lowered[0].Effective = 0
	lowered[1].Effective = 0
	if err := unix.Capset(header, &lowered[0]); err != nil {
		return err
	}
	work()
	if unix.Capset(header, &held[0]) == nil {
		runtime.UnlockOSThread() // otherwise no other goroutine may get this thread
	}
	return nil
}
