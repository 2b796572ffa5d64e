package writes

import (
	"path"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many links one path may go through, as on Linux.
const maxLinks = 40

// place is a name in a folder that is held open, so that no link or rename can put another folder in its place.
type place struct {
	folder  int      // a descriptor, or -1 in /proc
	name    string   // may end with a slash, which asks for a folder
	path    string   // with no link in it
	through []string // what the path was at each link that it went through
}

func (p place) close() { _ = unix.Close(p.folder) }

func (p place) isIn(folder string) bool { return strings.HasPrefix(p.path, folder+"/") }

func (p place) fileType() (uint32, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(p.folder, strings.TrimSuffix(p.name, "/"), &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat.Mode & unix.S_IFMT, err
}

// leadsFurther reports whether a folder or a link is there.
func (p place) leadsFurther() bool {
	kind, err := p.fileType()
	return err == nil && (kind == unix.S_IFDIR || kind == unix.S_IFLNK)
}

// ownProcFile matches what a process can write in /proc without going through a link to some folder.
var ownProcFile = regexp.MustCompile(`^/proc/((self|thread-self|\d+)/(task/\d+/)?\w+|(self|thread-self)/fd/\d+)$`)

// walk finds a path as the caller would, one part at a time. The kernel follows no link for it.
func (b Broker) walk(named string, followLast bool, expand func(string) string) (place, error) {
	var through []string
	for range maxLinks {
		at, next, err := b.walkToLink(named, followLast)
		if err != nil {
			return place{}, err
		}
		if next == "" {
			at.through = through
			return at, nil
		}
		if at.path != "/proc" {
			through = append(through, at.path)
			named = next
			continue
		}
		// /proc/self means another process here than it does to the caller.
		if named = expand(next); named != next {
			continue
		}
		if !ownProcFile.MatchString(named) {
			return place{}, unix.EACCES
		}
		return place{folder: -1, path: named}, nil
	}
	return place{}, unix.ELOOP
}

// walkToLink goes along a path until it ends, or meets a link or /proc. In the last two cases the place is not open,
// and next is the path to go on with.
func (b Broker) walkToLink(named string, followLast bool) (at place, next string, err error) {
	trail, err := startTrail(b.Root)
	if err != nil {
		return place{}, "", err
	}
	defer trail.close()
	parts := strings.FieldsFunc(named, func(r rune) bool { return r == '/' })
	for i, part := range parts {
		here := path.Join(trail.path, part)
		rest := strings.Join(parts[i+1:], "/")
		if here == "/proc" {
			return place{path: here}, here + "/" + rest, nil
		}
		isLast := rest == ""
		if target, isLink := trail.readLink(part); isLink && (followLast || !isLast) {
			if !path.IsAbs(target) {
				target = trail.path + "/" + target
			}
			return place{path: path.Join(here, rest)}, strings.TrimSuffix(target+"/"+rest, "/"), nil
		}
		if isLast && part != ".." {
			if strings.HasSuffix(named, "/") {
				part += "/"
			}
			at, err := trail.placeOf(part)
			return at, "", err
		}
		if err := trail.enter(part); err != nil {
			return place{}, "", err
		}
	}
	at, err = trail.placeOf(".")
	return at, "", err
}

// trail holds open each folder from the root to a path. To go up is to go back along it, and so never above the root.
type trail struct {
	folders []int
	path    string
}

const folderFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

func startTrail(root int) (*trail, error) {
	fd, err := unix.Openat(root, ".", folderFlags, 0)
	return &trail{folders: []int{fd}, path: "/"}, err
}

func (t *trail) last() int { return t.folders[len(t.folders)-1] }

func (t *trail) enter(name string) error {
	const maxDepth = 256 // each level takes a descriptor
	switch {
	case name == "." || name == ".." && t.path == "/":
		return nil
	case name == "..":
		_ = unix.Close(t.last())
		t.folders = t.folders[:len(t.folders)-1]
	case len(t.folders) > maxDepth:
		return unix.ENAMETOOLONG
	default:
		fd, err := unix.Openat(t.last(), name, folderFlags, 0)
		if err != nil {
			return err
		}
		t.folders = append(t.folders, fd)
	}
	t.path = path.Join(t.path, name)
	return nil
}

func (t *trail) readLink(name string) (target string, isLink bool) {
	var buffer [unix.PathMax]byte
	length, err := unix.Readlinkat(t.last(), name, buffer[:])
	if err != nil {
		return "", false
	}
	return string(buffer[:length]), true
}

func (t *trail) placeOf(name string) (place, error) {
	fd, err := unix.FcntlInt(uintptr(t.last()), unix.F_DUPFD_CLOEXEC, 0)
	return place{folder: fd, name: name, path: path.Join(t.path, name)}, err
}

func (t *trail) close() {
	for _, fd := range t.folders {
		_ = unix.Close(fd)
	}
}
