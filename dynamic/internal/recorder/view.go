package recorder

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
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
func (v View) Find(named string) Place {
	followed, isFolder, _ := v.resolve(named)
	if followed == named { // no link is on the way
		return Place{Followed: named, Located: named, IsFolder: isFolder}
	}
	located, _ := v.locate(named)
	return Place{Followed: followed, Located: located, IsFolder: isFolder}
}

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

// open returns a descriptor of what a path leads to, which gives no access to it.
func (v View) open(named string) (int, error) {
	if v.FromInside { // gVisor has no openat2
		return unix.Open(named, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
	fd, err := unix.Openat2(v.Root, named, how)
	// The kernel gives up on ".." whenever anything on the host is renamed meanwhile.
	const maxRetries = 100
	for retry := 0; errors.Is(err, unix.EAGAIN) && retry < maxRetries; retry++ {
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
