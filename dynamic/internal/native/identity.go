package native

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/sandbox"
)

// spareID is the host user behind the command when vet runs as root. Left as
// the host's root, even with no capabilities, it would own the kernel's
// settings and be exempt from the process limit.
const spareID = 65533

// hasOwnUser is ownUser for one job. The folders that a user grants can only be used as that user.
func hasOwnUser(spec sandbox.Spec) bool {
	return ownUser() && !slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Granted })
}

// ownUser reports whether the command can be given a host user of its own.
var ownUser = sync.OnceValue(func() bool {
	if os.Geteuid() != 0 {
		return false
	}
	mapping, _ := os.ReadFile("/proc/self/uid_map")
	for line := range strings.Lines(string(mapping)) {
		var inside, outside, count int64
		if _, err := fmt.Sscan(line, &inside, &outside, &count); err == nil && inside <= spareID && spareID < inside+count {
			return true
		}
	}
	return false
})

func namespaces(own bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		Setsid:    true, // no terminal to read from or type into
		Pdeathsig: syscall.SIGKILL,
	}
	if own {
		ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: 0, Size: 1}, {ContainerID: sandbox.UserID, HostID: spareID, Size: 1}}
		attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = ids, ids, true
		return attributes
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	return attributes
}

// handOver gives a folder to the command's user, so that it can write there.
func handOver(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = os.Lchown(path, spareID, spareID)
		}
		if os.IsNotExist(err) {
			return nil // another job is adding to the same cache
		}
		return err
	})
}
