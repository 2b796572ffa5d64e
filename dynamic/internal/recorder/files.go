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
	"vet.invalid/vet/internal/sandbox"
)

const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

func (r *Recorder) recordFile(n notification, call syscalls.FileCall) (missing bool, err error) {
	named, err := r.namedPath(n, call.At)
	if err != nil {
		return false, err
	}
	event := trace.Event{Kind: trace.Write}
	switch call.Op {
	case syscalls.Open:
		r.recordOpen(n, named, n.args[call.Extra], false)
		return false, nil
	case syscalls.OpenHow:
		how, err := memory(n.thread).read(n.args[call.Extra], unix.SizeofOpenHow)
		confined := binary.NativeEndian.Uint64(how[16:])&(unix.RESOLVE_NO_SYMLINKS|unix.RESOLVE_BENEATH|unix.RESOLVE_IN_ROOT) != 0
		r.recordOpen(n, named, binary.NativeEndian.Uint64(how), confined)
		return false, err
	case syscalls.Exec:
		event.Kind = trace.Exec
		event.Args, err = memory(n.thread).argv(n.args[call.Extra])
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
	return event.Missing && !strings.HasPrefix(named, "/proc/"), err
}

// recordOpen records where an open leads. A confined one is kept by the kernel from following a detour.
func (r *Recorder) recordOpen(n notification, named string, flags uint64, confined bool) {
	if flags&unix.O_PATH != 0 {
		return // gives no access; what is done with it later is recorded then
	}
	event := trace.Event{Kind: trace.Read}
	resolved, isFolder, err := r.resolve(named)
	if err != nil || flags&unix.O_NOFOLLOW != 0 {
		resolved, _ = r.locate(named)
	}
	event.Path, event.Missing = resolved, err != nil || confined && resolved != named
	if resolved != named {
		event.Named = named
	}
	if flags&writeFlags != 0 {
		write := event
		write.Kind = trace.Write
		r.add(n, write)
		if flags&unix.O_ACCMODE == unix.O_WRONLY || flags&unix.O_TRUNC != 0 || event.Missing {
			return
		}
	}
	if isFolder {
		event.Kind = trace.List
	}
	if r.isLoading(resolved) {
		r.log.Touch()
		return
	}
	r.add(n, event)
}

var systemFile = regexp.MustCompile(`^/(usr/|lib|sys/|etc/(ld\.so|localtime|nsswitch|ssl/)|dev/(null|urandom|tty)$|proc(/|$))`)

// isLoading picks out the thousands of reads by which a runtime loads itself and
// its packages from the read-only image, and asks what machine it is on.
func (r *Recorder) isLoading(file string) bool {
	if systemFile.MatchString(file) && !strings.HasSuffix(file, "/environ") {
		return true
	}
	return strings.HasPrefix(file, sandbox.App+"/") &&
		(r.log.Moment().Phase != trace.PhaseCall || strings.HasSuffix(file, ".pyc") || strings.HasSuffix(file, "/package.json"))
}

// throughProc matches a path that goes through one of a process's magic links.
var throughProc = regexp.MustCompile(`^/+(?:proc/+(?:self|thread-self|\d+)/+(root|cwd|fd/+\d+)|dev/+(fd/+\d+))(/.*)?$`)

// namedPath returns a call's path made absolute, but with its dots and links intact.
func (r *Recorder) namedPath(n notification, at syscalls.PathArg) (string, error) {
	name, err := memory(n.thread).text(n.args[at.Path], unix.PathMax)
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

// resolve follows every link in a path, as the sandbox would see it.
func (r *Recorder) resolve(named string) (resolved string, isFolder bool, err error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
	fd, err := unix.Openat2(r.root, named, how)
	// The kernel gives up on ".." whenever anything on the host is renamed meanwhile.
	for try := 0; errors.Is(err, unix.EAGAIN) && try < 100; try++ {
		fd, err = unix.Openat2(r.root, named, how)
	}
	if err != nil {
		return "", false, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return "", false, err
	}
	resolved, err = os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
	return resolved, stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

// locate resolves a path's folder but not its last part, which need not exist.
func (r *Recorder) locate(named string) (located string, missing bool) {
	dir, name := path.Split(strings.TrimRight(named, "/"))
	resolved, _, err := r.resolve(dir)
	if err != nil {
		return path.Clean(named), true
	}
	located = path.Join(resolved, name)
	var stat unix.Stat_t
	return located, unix.Fstatat(r.root, "."+located, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil
}
