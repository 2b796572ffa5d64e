package wasi

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"syscall"

	wasmsys "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/sys"

	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/autorun"
)

// openFlags pairs wazero's flags with the host's.
var openFlags = []struct {
	wasm wasmsys.Oflag
	host int
}{
	{wasmsys.O_RDWR, os.O_RDWR},
	{wasmsys.O_WRONLY, os.O_WRONLY},
	{wasmsys.O_CREAT, os.O_CREATE},
	{wasmsys.O_EXCL, os.O_EXCL},
	{wasmsys.O_TRUNC, os.O_TRUNC},
}

func hostFlags(flag wasmsys.Oflag) int {
	flags := 0
	for _, pair := range openFlags {
		if flag&pair.wasm != 0 {
			flags |= pair.host
		}
	}
	return flags
}

func (f *fileSystem) OpenFile(name string, flag wasmsys.Oflag, perm fs.FileMode) (wasmsys.File, wasmsys.Errno) {
	at := f.walk(name, flag&wasmsys.O_NOFOLLOW == 0)
	flags := hostFlags(flag)
	existing, _ := at.root.Lstat(at.name) // nil if nothing is there
	f.recordOpen(name, at, flags, existing)
	isWrite := flags&syscalls.WriteFlags != 0
	if isWrite && !at.writable {
		return nil, wasmsys.EROFS
	}
	if isWrite && (f.refuses(at, autorun.Edit) || f.refuses(f.locate(name), autorun.Edit)) {
		return nil, wasmsys.EROFS
	}
	if errno := checkFileType(existing); errno != 0 {
		return nil, errno
	}
	host, err := at.root.OpenFile(at.name, flags|syscall.O_NONBLOCK, perm.Perm())
	if err != nil {
		return nil, wasmsys.UnwrapOSError(err)
	}
	opened, errno := reopen(host, flag)
	if errno != 0 {
		_ = host.Close()
		return nil, errno
	}
	if isWrite {
		f.writing.Store(host, nil)
		f.changed.Store(true)
	}
	return file{File: opened, host: host, system: f, writable: at.writable}, 0
}

func (f *fileSystem) recordOpen(name string, at place, flags int, existing fs.FileInfo) {
	// The name "." is wazero opening the root for the module.
	if f.log == nil || name == "." {
		return
	}
	opened := trace.Event{Process: f.process, Path: at.path, Named: path.Join("/", name), Missing: existing == nil}
	isFolder := existing != nil && existing.IsDir()
	recorder.RecordOpen(f.log, opened, uint64(flags), isFolder)
	f.witness(existing)
}

// checkFileType lets a module open only a regular file, a folder, or what is not there yet.
func checkFileType(existing fs.FileInfo) wasmsys.Errno {
	switch {
	case existing == nil || existing.IsDir() || existing.Mode().IsRegular():
		return 0
	case existing.Mode().Type() == fs.ModeSymlink:
		return wasmsys.ELOOP
	default:
		return wasmsys.EACCES
	}
}

// reopen returns wazero's own kind of file for a host file, which must stay open: wazero opens the same name again
// whenever it rewinds a folder.
func reopen(host *os.File, flag wasmsys.Oflag) (wasmsys.File, wasmsys.Errno) {
	const alreadyApplied = wasmsys.O_CREAT | wasmsys.O_EXCL | wasmsys.O_TRUNC | wasmsys.O_NOFOLLOW
	return sysfs.DirFS("/proc/self/fd").OpenFile(strconv.Itoa(int(host.Fd())), flag&^alreadyApplied, 0)
}

// file is an open file of the module's. It tells its file system of each write.
type file struct {
	wasmsys.File
	host     *os.File
	system   *fileSystem
	writable bool // its mount is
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
	defer f.host.Close()
	f.system.writing.Delete(f.host)
	return f.File.Close()
}

func (f *fileSystem) Stat(name string) (sys.Stat_t, wasmsys.Errno)  { return stat(f.resolve(name)) }
func (f *fileSystem) Lstat(name string) (sys.Stat_t, wasmsys.Errno) { return stat(f.locate(name)) }

func stat(at place) (sys.Stat_t, wasmsys.Errno) {
	info, err := at.root.Lstat(at.name)
	if err != nil {
		return sys.Stat_t{}, wasmsys.UnwrapOSError(err)
	}
	return sys.NewStat_t(info), 0
}

func (f *fileSystem) Readlink(name string) (string, wasmsys.Errno) {
	at := f.locate(name)
	target, err := at.root.Readlink(at.name)
	return target, wasmsys.UnwrapOSError(err)
}
