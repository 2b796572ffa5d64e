package recorder

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
)

// recordFile logs a call that names a file. For an exec, the event that it returns says which program is started.
// If only some of the arguments can be read, it logs those and returns an error as well.
func (r *Recorder) recordFile(n notification, call syscalls.FileCall) (trace.Event, error) {
	named, err := r.namedPath(n, call.At)
	if err != nil {
		return trace.Event{}, err
	}
	if call.Op == syscalls.Open {
		r.recordOpen(n, named, n.args[call.Extra], false)
		return trace.Event{}, nil
	}
	if call.Op == syscalls.OpenHow {
		return trace.Event{}, r.recordOpenHow(n, named, n.args[call.Extra])
	}
	event, err := r.describeFileCall(n, call)
	event.Path, event.Missing = r.locate(named)
	if event.Path != named {
		event.Named = named
	}
	r.add(n, event)
	return event, err
}

// describeFileCall returns the event for a call other than an open, with all but its path and its process.
func (r *Recorder) describeFileCall(n notification, call syscalls.FileCall) (trace.Event, error) {
	switch call.Op {
	case syscalls.Exec:
		args, err := r.memory(n.thread).argv(n.args[call.Extra])
		return trace.Event{Kind: trace.Exec, Args: args}, err
	case syscalls.Delete, syscalls.DeleteFolder:
		return trace.Event{Kind: trace.Delete}, nil
	case syscalls.Rename:
		from, err := r.sourcePath(n, call)
		return trace.Event{Kind: trace.Rename, From: from}, err
	case syscalls.Link:
		from, err := r.sourcePath(n, call)
		return trace.Event{Kind: trace.Write, From: from}, err
	case syscalls.MakeFolder:
		return trace.Event{Kind: trace.Write, Detail: trace.Folder}, nil
	case syscalls.Symlink:
		return trace.Event{Kind: trace.Write, Detail: trace.Symlink}, nil
	default:
		return trace.Event{Kind: trace.Write}, nil
	}
}

// sourcePath locates the file that a call renames or links to.
func (r *Recorder) sourcePath(n notification, call syscalls.FileCall) (string, error) {
	named, err := r.namedPath(n, call.From)
	located, _ := r.locate(named)
	return located, err
}

// recordOpenHow logs an openat2, whose struct open_how has three words: flags, mode and resolve.
// If that cannot be read, the open is logged as a read.
func (r *Recorder) recordOpenHow(n notification, named string, howAddress uint64) error {
	const confining = unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH | unix.RESOLVE_IN_ROOT
	how, err := r.memory(n.thread).read(howAddress, unix.SizeofOpenHow)
	r.recordOpen(n, named, wordAt(how, 0), wordAt(how, 2)&confining != 0)
	return err
}

// recordOpen logs where an open leads. The kernel keeps a confined one from following a link or leaving its folder,
// so such an open that does not lead straight to its file counts as finding nothing.
func (r *Recorder) recordOpen(n notification, named string, flags uint64, confined bool) {
	if flags&unix.O_PATH != 0 {
		return // gives no access; what is done with it later is recorded then
	}
	resolved, isFolder, err := r.resolve(named)
	if err != nil || flags&unix.O_NOFOLLOW != 0 {
		resolved, _ = r.locate(named)
	}
	isBlocked := confined && resolved != named
	opened := trace.Event{
		Process: r.process(n.thread),
		Path:    resolved,
		Named:   named,
		Missing: err != nil || isBlocked,
	}
	RecordOpen(r.Log, opened, flags, isFolder)
}

// namedPath returns a call's path made absolute, but with its dots and links intact.
func (r *Recorder) namedPath(n notification, at syscalls.PathArg) (string, error) {
	name, err := r.memory(n.thread).cString(n.args[at.Path], unix.PathMax)
	if err != nil {
		return "", err
	}
	if path.IsAbs(name) {
		return expandMagicLink(n.thread, name), nil
	}
	base := "cwd"
	if at.Dir != syscalls.None && int32(n.args[at.Dir]) != unix.AT_FDCWD {
		base = fmt.Sprintf("fd/%d", int32(n.args[at.Dir]))
	}
	dir, err := readProcLink(n.thread, base)
	if errors.Is(err, os.ErrNotExist) {
		return "", errInvalidArgument
	}
	if name == "" {
		return dir, err
	}
	return strings.TrimSuffix(dir, "/") + "/" + name, err
}

// magicLink matches a path that goes through one of a process's magic links, such as "/proc/self/cwd/notes" or
// "/dev/fd/3". One of the first two groups is the link, and the third is the rest of the path.
var magicLink = regexp.MustCompile(`^/+(?:proc/+(?:self|thread-self|\d+)/+(root|cwd|fd/+\d+)|dev/+(fd/+\d+))(/.*)?$`)

// expandMagicLink replaces a magic link at the start of a path with where that leads for a thread.
func expandMagicLink(thread uint32, name string) string {
	match := magicLink.FindStringSubmatch(name)
	if match == nil {
		return name
	}
	target, err := readProcLink(thread, match[1]+match[2])
	if err != nil || !path.IsAbs(target) {
		return name // a pipe or a closed descriptor has no better name
	}
	return strings.TrimSuffix(target, "/") + match[3]
}

// readProcLink reads a link, such as "cwd" or "fd/3", in a thread's folder of /proc.
func readProcLink(thread uint32, link string) (string, error) {
	return os.Readlink(fmt.Sprintf("/proc/%d/%s", thread, link))
}
