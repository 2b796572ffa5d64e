package wasi

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"syscall"
	"time"

	wasmsys "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/sys"

	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
)

func hostFlags(flag wasmsys.Oflag) (flags int) {
	for theirs, ours := range map[wasmsys.Oflag]int{
		wasmsys.O_RDWR: os.O_RDWR, wasmsys.O_WRONLY: os.O_WRONLY, wasmsys.O_CREAT: os.O_CREATE, wasmsys.O_EXCL: os.O_EXCL, wasmsys.O_TRUNC: os.O_TRUNC,
	} {
		if flag&theirs != 0 {
			flags |= ours
		}
	}
	return flags
}

func (f *fileSystem) OpenFile(name string, flag wasmsys.Oflag, perm fs.FileMode) (wasmsys.File, wasmsys.Errno) {
	at, flags := f.find(name, flag&wasmsys.O_NOFOLLOW == 0), hostFlags(flag)
	info, err := at.root.Lstat(at.name)
	if f.log != nil && name != "." { // which is wazero opening the root for the module
		opened := trace.Event{Process: f.process, Path: at.path, Named: path.Join("/", name), Missing: err != nil}
		recorder.RecordOpen(f.log, opened, uint64(flags), err == nil && info.IsDir())
		f.witness(info)
	}
	switch {
	case flags&syscalls.WriteFlags != 0 && !at.writable:
		return nil, wasmsys.EROFS
	case err == nil && info.Mode().Type() == fs.ModeSymlink:
		return nil, wasmsys.ELOOP
	case err == nil && !info.IsDir() && !info.Mode().IsRegular():
		return nil, wasmsys.EACCES
	}
	held, err := at.root.OpenFile(at.name, flags|syscall.O_NONBLOCK, perm.Perm())
	if err != nil {
		return nil, wasmsys.UnwrapOSError(err)
	}
	// wazero's own file does the rest, and opens this name again whenever it rewinds a folder.
	opened, errno := sysfs.DirFS("/proc/self/fd").OpenFile(strconv.Itoa(int(held.Fd())), flag&^(wasmsys.O_CREAT|wasmsys.O_EXCL|wasmsys.O_TRUNC|wasmsys.O_NOFOLLOW), 0)
	if errno != 0 {
		_ = held.Close()
		return nil, errno
	}
	if flags&syscalls.WriteFlags != 0 {
		f.writing.Store(held, nil)
		f.changed.Store(true)
	}
	return file{opened, held, f, at.writable}, 0
}

type file struct {
	wasmsys.File
	held     *os.File
	system   *fileSystem
	writable bool
}

func (f file) Write(data []byte) (int, wasmsys.Errno) {
	defer f.system.changed.Store(true)
	return f.File.Write(data)
}

func (f file) Pwrite(data []byte, offset int64) (int, wasmsys.Errno) {
	defer f.system.changed.Store(true)
	return f.File.Pwrite(data, offset)
}

func (f file) Utimens(accessed, modified int64) wasmsys.Errno {
	if !f.writable {
		return wasmsys.EROFS
	}
	return f.File.Utimens(accessed, modified)
}

func (f file) Close() wasmsys.Errno {
	defer f.held.Close()
	f.system.writing.Delete(f.held)
	return f.File.Close()
}

func (f *fileSystem) Stat(name string) (sys.Stat_t, wasmsys.Errno)  { return stat(f.find(name, true)) }
func (f *fileSystem) Lstat(name string) (sys.Stat_t, wasmsys.Errno) { return stat(f.find(name, false)) }

func stat(at place) (sys.Stat_t, wasmsys.Errno) {
	info, err := at.root.Lstat(at.name)
	if err != nil {
		return sys.Stat_t{}, wasmsys.UnwrapOSError(err)
	}
	return sys.NewStat_t(info), 0
}

func (f *fileSystem) Readlink(name string) (string, wasmsys.Errno) {
	at := f.find(name, false)
	target, err := at.root.Readlink(at.name)
	return target, wasmsys.UnwrapOSError(err)
}

// change records an event about a name, and then does the deed if that place may be changed.
func (f *fileSystem) change(event trace.Event, name string, deed func(place) error) wasmsys.Errno {
	at := f.find(name, false)
	_, err := at.root.Lstat(at.name)
	if event.Process, event.Path, event.Missing = f.process, at.path, err != nil; f.log != nil {
		f.log.Add(event)
	}
	switch {
	case err == nil && event.Detail == trace.Folder:
		return wasmsys.EEXIST
	case !at.writable || f.holdsMount(at.path):
		return wasmsys.EROFS
	}
	defer f.changed.Store(true)
	return wasmsys.UnwrapOSError(deed(at))
}

func (f *fileSystem) Mkdir(name string, perm fs.FileMode) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Write, Detail: trace.Folder}, name, func(at place) error { return at.root.Mkdir(at.name, perm.Perm()) })
}

func (f *fileSystem) Symlink(target, name string) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Write, Detail: trace.Symlink}, name, func(at place) error { return at.root.Symlink(target, at.name) })
}

func (f *fileSystem) Utimens(name string, accessed, modified int64) wasmsys.Errno {
	moment := func(nanoseconds int64) time.Time {
		if nanoseconds == wasmsys.UTIME_OMIT {
			return time.Time{}
		}
		return time.Unix(0, nanoseconds)
	}
	return f.change(trace.Event{Kind: trace.Write}, name, func(at place) error { return at.root.Chtimes(at.name, moment(accessed), moment(modified)) })
}

func (f *fileSystem) Rmdir(name string) wasmsys.Errno  { return f.remove(name, true, syscall.ENOTDIR) }
func (f *fileSystem) Unlink(name string) wasmsys.Errno { return f.remove(name, false, syscall.EISDIR) }

func (f *fileSystem) remove(name string, isFolder bool, otherwise error) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Delete}, name, func(at place) error {
		if info, err := at.root.Lstat(at.name); err == nil && info.IsDir() != isFolder {
			return otherwise
		}
		return at.root.Remove(at.name)
	})
}

func (f *fileSystem) Rename(from, to string) wasmsys.Errno {
	return f.move(trace.Rename, from, to, (*os.Root).Rename)
}

func (f *fileSystem) Link(from, to string) wasmsys.Errno {
	return f.move(trace.Write, from, to, (*os.Root).Link)
}

func (f *fileSystem) move(kind trace.Kind, from, to string, deed func(*os.Root, string, string) error) wasmsys.Errno {
	source := f.find(from, false)
	return f.change(trace.Event{Kind: kind, From: source.path}, to, func(at place) error {
		if source.root != at.root || !source.writable || f.holdsMount(source.path) {
			return syscall.EPERM
		}
		return deed(at.root, source.name, at.name)
	})
}
