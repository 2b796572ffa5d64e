package native

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// loaders are started by the kernel for every program that is linked dynamically.
var loaders = []string{"/lib64/ld-*", "/lib/ld-*"}

// restrictPrograms keeps this thread's descendants from starting any but some programs. A kernel without Landlock restricts nothing.
func restrictPrograms(programs []string) error {
	if programs == nil {
		return nil
	}
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	// The first version cannot be told to allow moving a file to another folder.
	if errno != 0 || version < 2 {
		return nil
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_REFER}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled.Handled_access_fs), 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(ruleset))
	errs := []error{allow(ruleset, "/", unix.LANDLOCK_ACCESS_FS_REFER)}
	for _, path := range withInterpreters(programs) {
		errs = append(errs, allow(ruleset, path, unix.LANDLOCK_ACCESS_FS_EXECUTE))
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		errs = append(errs, fmt.Errorf("restrict programs: %w", errno))
	}
	return errors.Join(errs...)
}

// withInterpreters finds each program, and what the kernel starts in order to run it.
func withInterpreters(programs []string) (paths []string) {
	for _, pattern := range loaders {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	for _, program := range programs {
		candidates := []string{program}
		if !strings.Contains(program, "/") {
			found, _ := exec.LookPath(program)
			candidates = []string{found, "/usr/lib/git-core/" + program}
		}
		for _, path := range candidates {
			paths = append(paths, path, interpreterOf(path))
		}
	}
	return paths
}

func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 128)
	_, _ = file.Read(head)
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if rest, isScript := bytes.CutPrefix(line, []byte("#!")); isScript {
		interpreter, _, _ := strings.Cut(strings.TrimSpace(string(rest)), " ")
		return interpreter
	}
	return ""
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what is not there cannot be started either
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}
