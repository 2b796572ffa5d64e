package wasi

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	wasmsys "github.com/tetratelabs/wazero/experimental/sys"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/autorun"
)

// change records an event about a name, and then calls apply if that place may be changed.
func (f *fileSystem) change(event trace.Event, name string, apply func(place) error) wasmsys.Errno {
	at := f.locate(name)
	_, err := at.root.Lstat(at.name)
	exists := err == nil
	if f.log != nil {
		event.Process = f.process
		event.Path = at.path
		event.Missing = !exists
		f.log.Add(event)
	}
	// As on Linux, making a folder that is there already says so, even where nothing could be made.
	if exists && event.Detail == trace.Folder {
		return wasmsys.EEXIST
	}
	if !f.isChangeable(at) {
		return wasmsys.EROFS
	}
	if f.refuses(at, changeOf(event)) {
		return wasmsys.EROFS
	}
	defer f.changed.Store(true)
	return wasmsys.UnwrapOSError(apply(at))
}

func changeOf(event trace.Event) autorun.Change {
	switch event.Detail {
	case trace.Folder:
		return autorun.MakeFolder
	case trace.Symlink:
		return autorun.Graft
	}
	return autorun.Edit
}

// refuses reports, and logs, that a change would touch a file which runs by itself.
func (f *fileSystem) refuses(at place, change autorun.Change) bool {
	file := f.guard.Refuses(at.path, change)
	if file != "" && f.refusals != nil {
		f.refusals.Add(trace.Event{Kind: trace.Refused, Process: f.process, Path: file})
	}
	return file != ""
}

func (f *fileSystem) Mkdir(name string, perm fs.FileMode) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Write, Detail: trace.Folder}, name, func(at place) error {
		return at.root.Mkdir(at.name, perm.Perm())
	})
}

func (f *fileSystem) Symlink(target, name string) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Write, Detail: trace.Symlink}, name, func(at place) error {
		return at.root.Symlink(target, at.name)
	})
}

func (f *fileSystem) Utimens(name string, accessed, modified int64) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Write}, name, func(at place) error {
		return at.root.Chtimes(at.name, fileTime(accessed), fileTime(modified))
	})
}

// fileTime converts one of wazero's times for Chtimes, to which the zero time means no change.
func fileTime(nanoseconds int64) time.Time {
	if nanoseconds == wasmsys.UTIME_OMIT {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds)
}

func (f *fileSystem) Rmdir(name string) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Delete}, name, func(at place) error {
		if info, err := at.root.Lstat(at.name); err == nil && !info.IsDir() {
			return syscall.ENOTDIR
		}
		return at.root.Remove(at.name)
	})
}

func (f *fileSystem) Unlink(name string) wasmsys.Errno {
	return f.change(trace.Event{Kind: trace.Delete}, name, func(at place) error {
		if info, err := at.root.Lstat(at.name); err == nil && info.IsDir() {
			return syscall.EISDIR
		}
		return at.root.Remove(at.name)
	})
}

func (f *fileSystem) Rename(from, to string) wasmsys.Errno {
	return f.addName(trace.Rename, from, to, (*os.Root).Rename)
}

func (f *fileSystem) Link(from, to string) wasmsys.Errno {
	return f.addName(trace.Write, from, to, (*os.Root).Link)
}

// addName renames or links a file. Both names must be changeable, and under one root of the host.
func (f *fileSystem) addName(
	kind trace.Kind, from, to string, apply func(root *os.Root, from, to string) error,
) wasmsys.Errno {
	source := f.locate(from)
	return f.change(trace.Event{Kind: kind, From: source.path}, to, func(at place) error {
		if source.root != at.root || !f.isChangeable(source) {
			return syscall.EPERM
		}
		change := autorun.Edit
		if info, err := source.root.Lstat(source.name); err == nil && !info.Mode().IsRegular() {
			change = autorun.Graft
		}
		if f.refuses(source, change) || f.refuses(at, change) {
			return syscall.EROFS
		}
		return apply(at.root, source.name, at.name)
	})
}
