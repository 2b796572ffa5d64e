package native

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/writes"
)

// loaders are started by the kernel for every program that is linked dynamically.
var loaders = []string{"/lib64/ld-*", "/lib/ld-*"}

// restrictPrograms keeps this thread's descendants from starting any but some programs.
// Nil programs restrict nothing, and nor does a kernel without Landlock.
func restrictPrograms(programs []string) error {
	if programs == nil || !hasLandlock() {
		return nil
	}
	ruleset, err := newRuleset(unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_REFER)
	if err != nil {
		return err
	}
	defer unix.Close(int(ruleset))
	// Any ruleset forbids moving a file to another folder, unless a rule allows that.
	if err := allow(ruleset, "/", unix.LANDLOCK_ACCESS_FS_REFER); err != nil {
		return err
	}
	for _, path := range withInterpreters(programs) {
		if err := allow(ruleset, path, unix.LANDLOCK_ACCESS_FS_EXECUTE); err != nil {
			return err
		}
	}
	return enforce(ruleset)
}

// freeFolders returns the only folders in which Landlock is to let the job write, or nil if it is to forbid nothing.
func (c config) freeFolders() []string {
	if !c.Mode.Writes || c.Mode.Traced || !hasLandlock() {
		return nil
	}
	return writes.FreeFolders(c.Job)
}

// restrictWrites keeps this thread's descendants from changing any file outside some folders. Nil restricts nothing.
func restrictWrites(free []string) error {
	if free == nil {
		return nil
	}
	var access uint64 = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	if landlockVersion() >= 3 {
		access |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	ruleset, err := newRuleset(access)
	if err != nil {
		return err
	}
	defer unix.Close(int(ruleset))
	for _, folder := range free {
		if err := allow(ruleset, folder, access); err != nil {
			return err
		}
	}
	return enforce(ruleset)
}

func enforce(ruleset uintptr) error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("enforce a Landlock ruleset: %w", errno)
	}
	return nil
}

// hasLandlock reports whether the kernel has version 2 or later. The first version cannot be told to allow moving a
// file to another folder.
func hasLandlock() bool { return landlockVersion() >= 2 }

// landlockVersion is 0 for a kernel that has none.
func landlockVersion() uintptr {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return version
}

// newRuleset returns the descriptor of a ruleset that forbids some kinds of access wherever no rule allows them.
func newRuleset(access uint64) (uintptr, error) {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: access}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled.Handled_access_fs), 0)
	if errno != 0 {
		return 0, fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	return ruleset, nil
}

// allow adds a rule that grants access to a file, or to all that is beneath a folder.
func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what is not there cannot be used either
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

// withInterpreters returns the path of each program, and of what the kernel starts in order to run it.
// Some of them may be empty, or lead nowhere.
func withInterpreters(programs []string) []string {
	var paths []string
	for _, pattern := range loaders {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	for _, program := range programs {
		for _, path := range pathsOf(program) {
			paths = append(paths, path, interpreterOf(path))
		}
	}
	return paths
}

// pathsOf returns where a program may be. A bare name is on the PATH, or among git's own helpers.
func pathsOf(program string) []string {
	if strings.Contains(program, "/") {
		return []string{program}
	}
	onPath, _ := exec.LookPath(program)
	return []string{onPath, "/usr/lib/git-core/" + program}
}

// interpreterOf returns "/bin/sh" for a script that starts with "#!/bin/sh -e", and "" for what is no script.
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 128)
	_, _ = file.Read(head)
	firstLine, _, _ := strings.Cut(string(head), "\n")
	rest, isScript := strings.CutPrefix(firstLine, "#!")
	if !isScript {
		return ""
	}
	interpreter, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return interpreter
}
