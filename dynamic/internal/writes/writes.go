// Package writes decides on each change that a running server makes to its files, and keeps it from those that run
// by themselves.
//
// A paused call's arguments can change after they are read. So where the kernel has Landlock, the server may change
// nothing in the user's folders by itself, and the Broker makes each change for it, in the folder that it checked.
package writes

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/sandbox"
)

// Call is a system call that would change a file. Its paths are absolute, with their dots and links intact.
type Call struct {
	Op         syscalls.FileOp
	Path, From string
	Flags      int
	Mode       uint32 // with the caller's umask applied
	Target     string // of a new link
	Length     int64  // to truncate to
	// Expand replaces a magic link of /proc at the start of a path with where that leads for the caller.
	Expand func(string) string
}

// Result says how a Call ends. In the zero value it has been carried out, and returns 0.
type Result struct {
	Proceed bool   // the kernel is to carry it out
	Err     error  // a unix.Errno
	Refused string // the file that runs by itself, for whose sake it failed
	Opened  *int   // the descriptor that it returns, which is still to be handed over and closed
}

// Broker decides the calls of one sandbox.
type Broker struct {
	Root  int // a descriptor of the sandbox's root
	Guard autorun.Guard
	// Free holds the folders in which Landlock lets the server write. If it is nil, Landlock forbids nothing,
	// and a call that was checked is left to the kernel.
	Free []string
}

// FreeFolders returns the folders that have nothing to do with the user's, in which a job can write by itself.
func FreeFolders(spec sandbox.Spec) []string {
	return slices.DeleteFunc(append(box.ScratchFolders(spec), "/dev", "/proc"), spec.Autorun.Touches)
}

// Do checks a call, and carries it out if the server cannot.
func (b Broker) Do(call Call) Result {
	var result Result
	if err := withoutCapabilities(func() { result = b.do(call) }); err != nil {
		return Result{Err: unix.EACCES}
	}
	return result
}

func (b Broker) do(call Call) Result {
	at, err := b.walk(call.Path, followsLast(call), call.Expand)
	if err != nil {
		return Result{Err: err}
	}
	defer at.close()
	places := []place{at}
	if call.Op == syscalls.Rename || call.Op == syscalls.Link {
		follows := call.Op == syscalls.Link && call.Flags&unix.AT_SYMLINK_FOLLOW != 0
		from, err := b.walk(call.From, follows, call.Expand)
		if err != nil {
			return Result{Err: err}
		}
		defer from.close()
		places = append(places, from)
	}
	if err := failsAnyway(call, at); err != nil {
		return Result{Err: err}
	}
	if file := b.refused(changeOf(call, places), places); file != "" {
		return Result{Err: unix.EROFS, Refused: file}
	}
	if b.Free == nil || call.Op == syscalls.ChangeMode || b.areFree(places) {
		return Result{Proceed: true}
	}
	return carryOut(call, places)
}

func followsLast(call Call) bool {
	switch call.Op {
	case syscalls.Open:
		const onlyNew = unix.O_CREAT | unix.O_EXCL
		return call.Flags&unix.O_NOFOLLOW == 0 && call.Flags&onlyNew != onlyNew
	case syscalls.Truncate, syscalls.ChangeMode:
		return true
	}
	return false
}

// failsAnyway returns the error of a call that would change nothing. Programs make such calls only to be sure.
func failsAnyway(call Call, at place) error {
	_, err := at.fileType()
	switch {
	case call.Op == syscalls.MakeFolder && err == nil:
		return unix.EEXIST
	case call.Op == syscalls.Delete && errors.Is(err, unix.ENOENT):
		return unix.ENOENT
	}
	return nil
}

func changeOf(call Call, places []place) autorun.Change {
	switch call.Op {
	case syscalls.MakeFolder:
		return autorun.MakeFolder
	case syscalls.Symlink:
		return autorun.Graft
	case syscalls.Rename, syscalls.Link:
		if slices.ContainsFunc(places, place.leadsFurther) {
			return autorun.Graft
		}
	}
	return autorun.Edit
}

// refused returns the file that runs by itself at one of some places, under any name that it was reached by.
func (b Broker) refused(change autorun.Change, places []place) string {
	for _, at := range places {
		for _, path := range append([]string{at.path}, at.through...) {
			if file := b.Guard.Refuses(path, change); file != "" {
				return file
			}
		}
	}
	return ""
}

func (b Broker) areFree(places []place) bool {
	for _, at := range places {
		if !slices.ContainsFunc(b.Free, at.isIn) {
			return false
		}
	}
	return true
}
