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
	"vet.invalid/vet/internal/sandbox"
)

// View looks up paths as a sandbox would.
type View struct {
	Root       int  // a descriptor of the sandbox's root
	FromInside bool // that is this process's root too
}

// Place is where a path leads.
type Place struct {
	Followed string // with every link resolved, or empty if nothing is there
	Located  string // with all but its last part resolved
	IsFolder bool
}

// Find says where a path leads.
func (v View) Find(named string) (place Place) {
	place.Followed, place.IsFolder, _ = v.resolve(named)
	place.Located, _ = v.locate(named)
	return place
}

func isInProc(file string) bool { return strings.HasPrefix(file, "/proc/") }

// resolve follows every link in a path.
func (v View) resolve(named string) (resolved string, isFolder bool, err error) {
	fd, err := v.open(named)
	if err != nil {
		return "", false, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return "", false, err
	}
	resolved, err = os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
	if v.FromInside && strings.HasPrefix(resolved+"/", "/proc/1/") {
		return "", false, unix.ENOENT // it went through /proc/self, which meant another process
	}
	return resolved, stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

func (v View) open(named string) (int, error) {
	if v.FromInside { // gVisor has no openat2
		return unix.Open(named, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
	fd, err := unix.Openat2(v.Root, named, how)
	// The kernel gives up on ".." whenever anything on the host is renamed meanwhile.
	for try := 0; errors.Is(err, unix.EAGAIN) && try < 100; try++ {
		fd, err = unix.Openat2(v.Root, named, how)
	}
	return fd, err
}

// locate resolves a path's folder but not its last part, which need not exist.
func (v View) locate(named string) (located string, missing bool) {
	dir, name := path.Split(strings.TrimRight(named, "/"))
	resolved, _, err := v.resolve(dir)
	if err != nil {
		return path.Clean(named), true
	}
	located = path.Join(resolved, name)
	var stat unix.Stat_t
	return located, unix.Fstatat(v.Root, "."+located, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil
}

var systemFile = regexp.MustCompile(`^/(usr/|lib|sys/|etc/(ld\.so|localtime|nsswitch|ssl/)|dev/(null|urandom|tty)$|proc(/|$))`)

// IsLoading picks out the thousands of reads by which a runtime loads itself and
// its packages from the read-only image, and asks what machine it is on.
func IsLoading(file string, phase trace.Phase) bool {
	if systemFile.MatchString(file) && !strings.HasSuffix(file, "/environ") {
		return true
	}
	return strings.HasPrefix(file, sandbox.App+"/") && (phase != trace.PhaseCall || strings.HasSuffix(file, ".pyc") || strings.HasSuffix(file, "/package.json"))
}

// RecordOpen logs what an open amounts to. opened has its process and its paths, and says whether anything was there.
func RecordOpen(log *trace.Log, opened trace.Event, flags uint64, isFolder bool) {
	if opened.Named == opened.Path {
		opened.Named = ""
	}
	if flags&syscalls.WriteFlags != 0 {
		opened.Kind = trace.Write
		if log.Add(opened); flags&unix.O_ACCMODE == unix.O_WRONLY || flags&unix.O_TRUNC != 0 || opened.Missing {
			return
		}
	}
	if opened.Kind = trace.Read; isFolder {
		opened.Kind = trace.List
	}
	if IsLoading(opened.Path, log.Moment().Phase) {
		log.Touch()
	} else {
		log.Add(opened)
	}
}
