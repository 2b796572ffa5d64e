package recorder

import (
	"encoding/binary"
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

func (r *Recorder) recordFile(n notification, call syscalls.FileCall) (event trace.Event, err error) {
	named, err := r.namedPath(n, call.At)
	if err != nil {
		return event, err
	}
	event.Kind = trace.Write
	switch call.Op {
	case syscalls.Open:
		r.recordOpen(n, named, n.args[call.Extra], false)
		return event, nil
	case syscalls.OpenHow:
		how, err := r.memory(n.thread).read(n.args[call.Extra], unix.SizeofOpenHow)
		confined := binary.NativeEndian.Uint64(how[16:])&(unix.RESOLVE_NO_SYMLINKS|unix.RESOLVE_BENEATH|unix.RESOLVE_IN_ROOT) != 0
		r.recordOpen(n, named, binary.NativeEndian.Uint64(how), confined)
		return event, err
	case syscalls.Exec:
		event.Kind = trace.Exec
		event.Args, err = r.memory(n.thread).argv(n.args[call.Extra])
	case syscalls.Delete:
		event.Kind = trace.Delete
	case syscalls.Rename, syscalls.Link:
		if call.Op == syscalls.Rename {
			event.Kind = trace.Rename
		}
		var from string
		from, err = r.namedPath(n, call.From)
		event.From, _ = r.locate(from)
	case syscalls.MakeFolder:
		event.Detail = trace.Folder
	case syscalls.Symlink:
		event.Detail = trace.Symlink
	case syscalls.Change:
	}
	event.Path, event.Missing = r.locate(named)
	if event.Path != named {
		event.Named = named
	}
	r.add(n, event)
	return event, err
}

// recordOpen records where an open leads. A confined one is kept by the kernel from following a detour.
func (r *Recorder) recordOpen(n notification, named string, flags uint64, confined bool) {
	if flags&unix.O_PATH != 0 {
		return // gives no access; what is done with it later is recorded then
	}
	resolved, isFolder, err := r.resolve(named)
	if err != nil || flags&unix.O_NOFOLLOW != 0 {
		resolved, _ = r.locate(named)
	}
	opened := trace.Event{Process: r.process(n.thread), Path: resolved, Named: named, Missing: err != nil || confined && resolved != named}
	RecordOpen(r.Log, opened, flags, isFolder)
}

// throughProc matches a path that goes through one of a process's magic links.
var throughProc = regexp.MustCompile(`^/+(?:proc/+(?:self|thread-self|\d+)/+(root|cwd|fd/+\d+)|dev/+(fd/+\d+))(/.*)?$`)

// namedPath returns a call's path made absolute, but with its dots and links intact.
func (r *Recorder) namedPath(n notification, at syscalls.PathArg) (string, error) {
	name, err := r.memory(n.thread).text(n.args[at.Path], unix.PathMax)
	if err != nil {
		return "", err
	}
	base := "cwd"
	if match := throughProc.FindStringSubmatch(name); match != nil {
		target, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", n.thread, match[1]+match[2]))
		if err != nil || !path.IsAbs(target) {
			return name, nil //nolint:nilerr // a pipe or a closed descriptor has no better name
		}
		return strings.TrimSuffix(target, "/") + match[3], nil
	} else if path.IsAbs(name) {
		return name, nil
	} else if at.Dir != syscalls.None && int32(n.args[at.Dir]) != unix.AT_FDCWD {
		base = fmt.Sprintf("fd/%d", int32(n.args[at.Dir]))
	}
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", n.thread, base))
	if errors.Is(err, os.ErrNotExist) {
		return "", errInvalidArgument
	}
	if name == "" {
		return dir, err
	}
	return strings.TrimSuffix(dir, "/") + "/" + name, err
}
