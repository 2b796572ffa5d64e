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

const (
	harmless    = unix.MS_NOSUID | unix.MS_NODEV
	scratchSize = "size=%d,nr_inodes=%d,mode=755"
)

// hostDetails are the parts of /proc that describe the host rather than the sandbox.
var hostDetails = []string{"cmdline", "keys", "key-users", "kallsyms", "kcore", "modules", "timer_list", "sched_debug", "partitions", "diskstats", "swaps", "config.gz"}

// builder assembles the root in a staging folder that is the working directory.
// It uses short relative names, since the command can read them in its mount table.
type builder struct {
	spec    sandbox.Spec
	sources map[string]int // host paths, opened before the staging folder could cover them
	serial  int
}

// enterRoot replaces the host's file system with the one that spec describes.
func enterRoot(spec sandbox.Spec) error {
	b := &builder{spec: spec, sources: map[string]int{}}
	unix.Umask(0o022)
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"open the image", b.openSources},
		{"make a private mount table", b.stage},
		{"mount the image", b.mountImage},
		{"mount /dev", b.mountDevices},
		{"mount /proc", b.mountProc},
		{"mount scratch space", b.mountScratch},
		{"mount the job's folders", b.mountFolders},
		{"enter the new root", pivot},
	} {
		if err := step.run(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	for _, fd := range b.sources {
		_ = unix.Close(fd)
	}
	return nil
}

func (b *builder) openSources() error {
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

func (b *builder) source(path string) string { return fdPath(b.sources[path]) }

func (b *builder) stage() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", "/tmp", "tmpfs", harmless, "mode=755"); err != nil {
		return err
	}
	return errors.Join(os.Chdir("/tmp"), os.Mkdir("root", 0o755), os.Mkdir("scratch", 0o755))
}

// mountImage lays mount points and the job's own files over the image. Being
// topmost, they win over any link that a hostile image puts at those paths.
func (b *builder) mountImage() error {
	var errs []error
	for _, dir := range append(box.ScratchFolders(b.spec), "/proc", "/sys") {
		errs = append(errs, os.MkdirAll("top"+dir, 0o755))
	}
	for _, m := range b.spec.Mounts {
		errs = append(errs, b.makeMountPoint("top", m))
	}
	errs = append(errs, box.WriteFiles("top", box.OverlaidFiles(b.spec, sandbox.UserID, sandbox.UserID)))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	lower := []string{"top"}
	for _, layer := range slices.Backward(b.spec.Layers) {
		lower = append(lower, b.source(layer))
	}
	if len(lower) == 1 {
		lower = append(lower, "scratch") // still empty; an overlay needs two
	}
	return unix.Mount("overlay", "root", "overlay", harmless|unix.MS_RDONLY, "userxattr,lowerdir="+strings.Join(lower, ":"))
}

func (b *builder) makeMountPoint(root string, m sandbox.Mount) error {
	if _, err := os.Lstat(root + m.Path); err == nil {
		return nil
	}
	if info, err := os.Stat(b.source(m.Host)); err == nil && !info.IsDir() {
		return writeFile(root+m.Path, "")
	}
	return os.MkdirAll(root+m.Path, 0o755)
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func bind(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND, "") }

func restrict(path string, attributes uint64) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: attributes})
}

func (b *builder) mountDevices() error {
	if err := unix.Mount("tmpfs", "root/dev", "tmpfs", unix.MS_NOSUID, "size=64k,mode=755"); err != nil {
		return err
	}
	errs := []error{os.Mkdir("root/dev/shm", 0o755), os.Symlink("/proc/self/fd", "root/dev/fd")}
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		errs = append(errs, writeFile("root/dev/"+name, ""), bind("/dev/"+name, "root/dev/"+name))
	}
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		errs = append(errs, os.Symlink(fdPath(fd), "root/dev/"+name))
	}
	return errors.Join(append(errs, restrict("root/dev", unix.MOUNT_ATTR_RDONLY))...)
}

func (b *builder) mountProc() error {
	if err := unix.Mount("proc", "root/proc", "proc", harmless|unix.MS_NOEXEC, "hidepid=ptraceable"); err != nil {
		return err
	}
	for _, name := range hostDetails {
		if err := bind("/dev/null", "root/proc/"+name); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return errors.Join(bind("root/proc/sys", "root/proc/sys"), restrict("root/proc/sys", unix.MOUNT_ATTR_RDONLY))
}

// mountScratch backs every writable folder with one tmpfs, so that one limit covers them all.
func (b *builder) mountScratch() error {
	size := b.spec.Limits.ScratchBytes
	if err := unix.Mount("tmpfs", "scratch", "tmpfs", harmless, fmt.Sprintf(scratchSize, size, max(size>>12, 4096))); err != nil {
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

func (b *builder) newScratchFolder() (string, error) {
	b.serial++
	dir := "scratch/" + strconv.Itoa(b.serial)
	return dir, errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, sandbox.UserID, sandbox.UserID))
}

func (b *builder) mountFolders() error {
	for _, m := range b.spec.Mounts {
		if err := b.mountFolder(m); err != nil {
			return fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	return nil
}

func (b *builder) mountFolder(m sandbox.Mount) error {
	// Scratch space and earlier mounts hide the mount points beneath them, and those may hold links.
	if err := errors.Join(refuseLinks("root", m.Path), b.makeMountPoint("root", m)); err != nil {
		return err
	}
	target := "root" + m.Path
	if m.Access == sandbox.Throwaway {
		upper, upperErr := b.newScratchFolder()
		work, workErr := b.newScratchFolder()
		if err := errors.Join(upperErr, workErr); err != nil {
			return err
		}
		return unix.Mount("overlay", target, "overlay", harmless,
			fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", b.source(m.Host), upper, work))
	}
	if err := bind(b.source(m.Host), target); err != nil {
		return err
	}
	attributes := uint64(unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV)
	if m.Access == sandbox.ReadOnly {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	return restrict(target, attributes)
}

func refuseLinks(root, path string) error {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(root + path); err == nil {
			return fmt.Errorf("%s is a link, so nothing can be mounted there", path)
		}
	}
	return nil
}

func pivot() error {
	if err := os.Chdir("root"); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}
