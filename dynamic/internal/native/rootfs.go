package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// noSetuidOrDevices are the flags of nearly every mount in a sandbox.
const noSetuidOrDevices = unix.MS_NOSUID | unix.MS_NODEV

// hostDetails are the parts of /proc that describe the host rather than the sandbox.
var hostDetails = []string{
	"cmdline", "keys", "key-users", "kallsyms", "kcore", "modules", "timer_list", "sched_debug", "partitions",
	"diskstats", "swaps", "config.gz",
}

// rootBuilder assembles the root in a staging folder that is the working directory:
//
//	root     becomes the sandbox's root
//	top      is the topmost layer of the image
//	scratch  holds a numbered folder for each writable one
//
// These names are short and relative, since the command can read them in its mount table.
type rootBuilder struct {
	spec           sandbox.Spec
	sources        map[string]int // host paths, opened before the staging folder could cover them
	scratchFolders int            // how many have been made
}

// enterRoot replaces the host's file system with the one that spec describes.
func enterRoot(spec sandbox.Spec) error {
	b := &rootBuilder{spec: spec, sources: map[string]int{}}
	unix.Umask(0o022)
	steps := []struct {
		name string
		run  func() error
	}{
		{"open the image", b.openSources},
		{"make a private mount table", enterStagingFolder},
		{"mount the image", b.mountImage},
		{"mount /dev", mountDevices},
		{"mount /proc", mountProc},
		{"mount scratch space", b.mountScratch},
		{"mount the job's folders", b.mountFolders},
		{"enter the new root", pivot},
	}
	for _, step := range steps {
		if err := step.run(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	for _, fd := range b.sources {
		_ = unix.Close(fd)
	}
	return nil
}

func (b *rootBuilder) openSources() error {
	paths := slices.Clone(b.spec.Layers)
	for _, m := range b.spec.Mounts {
		paths = append(paths, m.Host)
	}
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		b.sources[path] = fd
	}
	return nil
}

// source returns a name for a host path that still works once that path is covered.
func (b *rootBuilder) source(path string) string { return fdPath(b.sources[path]) }

// enterStagingFolder covers /tmp with an empty file system that the host does not see, and moves there.
func enterStagingFolder() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", "/tmp", "tmpfs", noSetuidOrDevices, "mode=755"); err != nil {
		return err
	}
	if err := os.Chdir("/tmp"); err != nil {
		return err
	}
	if err := os.Mkdir("root", 0o755); err != nil {
		return err
	}
	return os.Mkdir("scratch", 0o755)
}

func (b *rootBuilder) mountImage() error {
	if err := b.writeTopLayer(); err != nil {
		return err
	}
	lower := []string{"top"}
	for _, layer := range slices.Backward(b.spec.Layers) {
		lower = append(lower, b.source(layer))
	}
	if len(lower) == 1 {
		lower = append(lower, "scratch") // still empty; an overlay needs two
	}
	options := "userxattr,lowerdir=" + strings.Join(lower, ":")
	return unix.Mount("overlay", "root", "overlay", noSetuidOrDevices|unix.MS_RDONLY, options)
}

// writeTopLayer makes the mount points and the job's own files. Being topmost, they win over any link that a
// hostile image puts at those paths.
func (b *rootBuilder) writeTopLayer() error {
	for _, dir := range append(box.ScratchFolders(b.spec), "/proc", "/sys") {
		if err := os.MkdirAll("top"+dir, 0o755); err != nil {
			return err
		}
	}
	for _, m := range b.spec.Mounts {
		if err := b.makeMountPoint("top", m); err != nil {
			return err
		}
	}
	return box.WriteFiles("top", box.OverlaidFiles(b.spec, sandbox.UserID, sandbox.UserID))
}

// makeMountPoint makes an empty file or folder to match what is to be mounted, unless something is there.
func (b *rootBuilder) makeMountPoint(root string, m sandbox.Mount) error {
	if _, err := os.Lstat(root + m.Path); err == nil {
		return nil
	}
	if info, err := os.Stat(b.source(m.Host)); err == nil && !info.IsDir() {
		return makeEmptyFile(root + m.Path)
	}
	return os.MkdirAll(root+m.Path, 0o755)
}

func makeEmptyFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o644)
}

func bind(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND, "") }

// restrictMount adds attributes, such as MOUNT_ATTR_RDONLY, to the mount at a path.
func restrictMount(path string, attributes uint64) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: attributes})
}

// mountDevices makes a read-only /dev that has only the harmless devices.
func mountDevices() error {
	if err := unix.Mount("tmpfs", "root/dev", "tmpfs", unix.MS_NOSUID, "size=64k,mode=755"); err != nil {
		return err
	}
	if err := os.Mkdir("root/dev/shm", 0o755); err != nil {
		return err
	}
	if err := os.Symlink("/proc/self/fd", "root/dev/fd"); err != nil {
		return err
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		if err := makeEmptyFile("root/dev/" + name); err != nil {
			return err
		}
		if err := bind("/dev/"+name, "root/dev/"+name); err != nil {
			return err
		}
	}
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		if err := os.Symlink(fdPath(fd), "root/dev/"+name); err != nil {
			return err
		}
	}
	return restrictMount("root/dev", unix.MOUNT_ATTR_RDONLY)
}

// mountProc makes a /proc that hides init and the host's details, and in which no setting can be changed.
func mountProc() error {
	const flags = noSetuidOrDevices | unix.MS_NOEXEC
	if err := unix.Mount("proc", "root/proc", "proc", flags, "hidepid=ptraceable"); err != nil {
		return err
	}
	for _, name := range hostDetails {
		if err := bind("/dev/null", "root/proc/"+name); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	if err := bind("root/proc/sys", "root/proc/sys"); err != nil {
		return err
	}
	return restrictMount("root/proc/sys", unix.MOUNT_ATTR_RDONLY)
}

// mountScratch backs every writable folder with one tmpfs, so that one limit covers them all.
func (b *rootBuilder) mountScratch() error {
	options := scratchOptions(b.spec.Limits.ScratchBytes)
	if err := unix.Mount("tmpfs", "scratch", "tmpfs", noSetuidOrDevices, options); err != nil {
		return err
	}
	for _, path := range box.ScratchFolders(b.spec) {
		dir, err := b.newScratchFolder()
		if err != nil {
			return err
		}
		if err := bind(dir, "root"+path); err != nil {
			return err
		}
	}
	return nil
}

// scratchOptions returns the options of a tmpfs of some size. It has one inode for each 4 KiB, and at least 4096.
func scratchOptions(size int64) string {
	inodes := max(size>>12, 4096)
	return fmt.Sprintf("size=%d,nr_inodes=%d,mode=755", size, inodes)
}

func (b *rootBuilder) newScratchFolder() (string, error) {
	b.scratchFolders++
	dir := "scratch/" + strconv.Itoa(b.scratchFolders)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	return dir, os.Chown(dir, sandbox.UserID, sandbox.UserID)
}

func (b *rootBuilder) mountFolders() error {
	for _, m := range b.spec.Mounts {
		if err := b.mountFolder(m); err != nil {
			return fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	return nil
}

func (b *rootBuilder) mountFolder(m sandbox.Mount) error {
	// Scratch space and earlier mounts hide the mount points beneath them, and those may hold links.
	if err := refuseLinks("root", m.Path); err != nil {
		return err
	}
	if err := b.makeMountPoint("root", m); err != nil {
		return err
	}
	target := "root" + m.Path
	if m.Access == sandbox.Throwaway {
		return b.mountThrowaway(b.source(m.Host), target)
	}
	if err := bind(b.source(m.Host), target); err != nil {
		return err
	}
	attributes := uint64(unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV)
	if m.Access == sandbox.ReadOnly {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	return restrictMount(target, attributes)
}

// mountThrowaway shows a folder through an overlay, whose writes go to scratch space.
func (b *rootBuilder) mountThrowaway(source, target string) error {
	upper, err := b.newScratchFolder()
	if err != nil {
		return err
	}
	work, err := b.newScratchFolder()
	if err != nil {
		return err
	}
	options := fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", source, upper, work)
	return unix.Mount("overlay", target, "overlay", noSetuidOrDevices, options)
}

// refuseLinks fails if any part of a path under root is a link, which would move a mount somewhere else.
func refuseLinks(root, path string) error {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(root + path); err == nil {
			return fmt.Errorf("%s is a link, so nothing can be mounted there", path)
		}
	}
	return nil
}

// pivot makes the assembled root this process's own, and detaches the host's, which pivot_root stacks on top of it.
func pivot() error {
	if err := os.Chdir("root"); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return os.Chdir("/")
}
