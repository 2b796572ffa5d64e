package recorder

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/dynamic/internal/writes"
)

// handleWrite has the broker decide a call that would change a file. One that cannot be read is refused.
func (r *Recorder) handleWrite(n notification, call syscalls.FileCall) {
	write, err := r.decodeWrite(n, call)
	// Only while the call is paused is its thread sure to be the one whose memory was read.
	if err != nil || !r.isPaused(n) {
		r.fail(n, unix.EACCES)
		return
	}
	result := r.Writes.Do(write)
	if result.Refused != "" {
		r.add(n, trace.Event{Kind: trace.Refused, Path: result.Refused})
	}
	switch {
	case result.Proceed:
		r.proceed(n)
	case result.Err != nil:
		errno := unix.EACCES
		errors.As(result.Err, &errno)
		r.fail(n, errno)
	case result.Opened != nil:
		r.returnFile(n, *result.Opened, write.Flags&unix.O_CLOEXEC)
	default:
		r.succeed(n, 0)
	}
}

func (r *Recorder) decodeWrite(n notification, call syscalls.FileCall) (writes.Call, error) {
	write := writes.Call{Op: call.Op, Expand: func(named string) string { return expandMagicLink(n.thread, named) }}
	var err error
	if write.Path, err = r.namedPath(n, call.At); err != nil {
		return write, err
	}
	var extra uint64
	if call.Extra != syscalls.None {
		extra = n.args[call.Extra]
	}
	switch call.Op {
	case syscalls.Open:
		write.Flags = int(int32(extra))
		write.Mode = uint32(n.args[call.Extra+1])
	case syscalls.Create:
		write.Op = syscalls.Open
		write.Flags = unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC
		write.Mode = uint32(extra)
	case syscalls.MakeFolder, syscalls.MakeNode:
		write.Mode = uint32(extra)
	case syscalls.Truncate:
		write.Length = int64(extra)
	case syscalls.Symlink:
		write.Target, err = r.memory(n.thread).cString(extra, unix.PathMax)
	case syscalls.Delete:
		write.Flags = int(int32(extra))
	case syscalls.DeleteFolder:
		write.Op = syscalls.Delete
		write.Flags = unix.AT_REMOVEDIR
	case syscalls.Rename, syscalls.Link:
		write.Flags = int(int32(extra))
		write.From, err = r.namedPath(n, call.From)
	}
	if write.Mode != 0 {
		write.Mode &^= umaskOf(n.thread)
	}
	return write, err
}

var umaskLine = regexp.MustCompile(`(?m)^Umask:\s*([0-7]+)$`)

// umaskOf returns a thread's umask, or the one that every sandbox starts with if that cannot be read.
func umaskOf(thread uint32) uint32 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	line := umaskLine.FindSubmatch(status)
	if line == nil {
		return 0o022
	}
	umask, _ := strconv.ParseUint(string(line[1]), 8, 32) // the pattern has only octal digits
	return uint32(umask)
}

// addedFile has the layout of the kernel's struct seccomp_notif_addfd.
type addedFile struct {
	id      uint64
	flags   uint32
	fd      uint32
	_       uint32 // the number that it is to get
	fdFlags uint32
}

// returnFile makes a call return a copy of a descriptor, which it then closes. Only a listener can do that.
func (r *Recorder) returnFile(n notification, fd, flags int) {
	defer unix.Close(fd)
	added := addedFile{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, fd: uint32(fd), fdFlags: uint32(flags)}
	l, isListener := r.interceptor.(listener)
	if !isListener || !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added)) {
		r.fail(n, unix.EMFILE)
	}
}
