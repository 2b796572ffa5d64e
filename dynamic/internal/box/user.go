package box

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/internal/sandbox"
)

// SpareID is the host user behind the command when vet runs as root. Left as
// the host's root, even with no capabilities, it would own the kernel's
// settings and be exempt from the process limit.
const SpareID = 65533

// HasOwnUser reports whether a job runs as SpareID. A job with folders that a user granted does not, since
// those can only be used as that user.
func HasOwnUser(spec sandbox.Spec) bool {
	return canUseSpareID() && !slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Granted })
}

var canUseSpareID = sync.OnceValue(func() bool {
	if os.Geteuid() != 0 {
		return false
	}
	uidMap, _ := os.ReadFile("/proc/self/uid_map")
	return mapsSpareID(string(uidMap))
})

// mapsSpareID reports whether SpareID exists in the user namespace that has a uid_map, such as "0 100000 65536".
func mapsSpareID(uidMap string) bool {
	for line := range strings.Lines(uidMap) {
		var inside, outside, count int64
		if _, err := fmt.Sscan(line, &inside, &outside, &count); err != nil {
			continue
		}
		if inside <= SpareID && SpareID < inside+count {
			return true
		}
	}
	return false
}

// HandOver makes SpareID the owner of the folders that a job may write to, if the job runs as that user.
func HandOver(spec sandbox.Spec) error {
	if !HasOwnUser(spec) {
		return nil
	}
	for _, m := range spec.Mounts {
		if m.Access == sandbox.ReadOnly {
			continue
		}
		if err := chownTree(m.Host); err != nil {
			return fmt.Errorf("prepare %s for the sandbox: %w", m.Path, err)
		}
	}
	return nil
}

// chownTree gives SpareID a folder and all that is in it.
func chownTree(folder string) error {
	return filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return unlessVanished(err)
		}
		if isSpares(path) {
			return nil
		}
		return unlessVanished(os.Lchown(path, SpareID, SpareID))
	})
}

// unlessVanished drops the error for a file that is gone: another job may be adding to the same cache.
func unlessVanished(err error) error {
	if os.IsNotExist(err) {
		return nil
	}
	return err
}
