package box

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"vet.invalid/vet/internal/sandbox"
)

// SpareID is the host user behind the command when vet runs as root. Left as
// the host's root, even with no capabilities, it would own the kernel's
// settings and be exempt from the process limit.
const SpareID = 65533

// HasOwnUser reports whether a job runs as SpareID. The folders that a user grants can only be used as that user.
func HasOwnUser(spec sandbox.Spec) bool {
	return canUseSpareID() && !slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Granted })
}

var canUseSpareID = sync.OnceValue(func() bool {
	if os.Geteuid() != 0 {
		return false
	}
	mapping, _ := os.ReadFile("/proc/self/uid_map")
	for line := range strings.Lines(string(mapping)) {
		var inside, outside, count int64
		if _, err := fmt.Sscan(line, &inside, &outside, &count); err == nil && inside <= SpareID && SpareID < inside+count {
			return true
		}
	}
	return false
})

// HandOver gives the command's user the folders that it may write to.
func HandOver(spec sandbox.Spec) error {
	for _, m := range spec.Mounts {
		if m.Access == sandbox.ReadOnly || !HasOwnUser(spec) {
			continue
		}
		err := filepath.WalkDir(m.Host, func(path string, _ fs.DirEntry, err error) error {
			var stat syscall.Stat_t
			if err == nil && (syscall.Lstat(path, &stat) != nil || stat.Uid != SpareID) {
				err = os.Lchown(path, SpareID, SpareID)
			}
			if os.IsNotExist(err) {
				return nil // another job is adding to the same cache
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("prepare %s for the sandbox: %w", m.Path, err)
		}
	}
	return nil
}

// ScratchFolders are all the folders that a job may write to and that end with it.
func ScratchFolders(spec sandbox.Spec) []string {
	return append([]string{"/tmp", "/var/tmp", "/dev/shm", sandbox.Home}, spec.Scratch...)
}

// OverlaidFiles are the job's own files, and those that name its user and its machine.
func OverlaidFiles(spec sandbox.Spec, user, group int) map[string]string {
	files := map[string]string{
		"/etc/passwd":        fmt.Sprintf("%s:x:%d:%d::%s:/bin/bash\nroot:x:0:0:root:/root:/bin/sh\n", sandbox.User, user, group, sandbox.Home),
		"/etc/group":         fmt.Sprintf("%s:x:%d:\nroot:x:0:\n", sandbox.User, group),
		"/etc/hostname":      sandbox.Hostname + "\n",
		"/etc/hosts":         "127.0.0.1 localhost " + sandbox.Hostname + "\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	}
	maps.Copy(files, spec.Files)
	return files
}

// WriteFiles makes files, given by absolute path, under a folder.
func WriteFiles(under string, files map[string]string) error {
	var errs []error
	for path, content := range files {
		errs = append(errs, MakeFolder(under, filepath.Dir(path)), os.WriteFile(under+path, []byte(content), 0o644), os.Chmod(under+path, 0o644))
	}
	return errors.Join(errs...)
}

// MakeFolder makes a path under a folder, open to the sandbox's user whatever the umask.
func MakeFolder(under, path string) error {
	err := os.MkdirAll(under+path, 0o755)
	for ; err == nil && path != "/"; path = filepath.Dir(path) {
		err = os.Chmod(under+path, 0o755)
	}
	if err != nil {
		return err
	}
	return os.Chmod(under, 0o755)
}
