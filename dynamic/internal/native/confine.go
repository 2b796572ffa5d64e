package native

import (
	"errors"
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/syscalls"
)

// confine restricts the calling thread, and so all that it starts. The caller must be locked to its thread.
// It returns the seccomp listener, or noFD when there is none.
func (c *command) confine() (int, error) {
	if err := setResourceLimits(resourceLimits(c.config)); err != nil {
		return noFD, err
	}
	if err := c.dropPrivileges(); err != nil {
		return noFD, err
	}
	if err := restrictPrograms(c.Job.Programs); err != nil {
		return noFD, err
	}
	if err := restrictWrites(c.freeFolders()); err != nil {
		return noFD, err
	}
	return installFilter(c.Mode)
}

// resourceLimit is one setting of setrlimit(2).
type resourceLimit struct {
	resource int
	value    uint64
}

// resourceLimits returns backstops above the job's limits, so that the watchdog gets to enforce those first, and
// can say which one was hit.
func resourceLimits(c config) []resourceLimit {
	const initThreads = 32
	job := c.Job.Limits
	limits := []resourceLimit{
		{unix.RLIMIT_DATA, uint64(4*job.MemoryBytes + 2<<30)}, // address space, which runtimes reserve generously
		{unix.RLIMIT_FSIZE, uint64(job.ScratchBytes + 1)},
		{unix.RLIMIT_NOFILE, 8192},
		{unix.RLIMIT_CORE, 0},
	}
	if c.InPlace {
		return limits // RLIMIT_NPROC would count all that this user runs on the host
	}
	return append(limits, resourceLimit{unix.RLIMIT_NPROC, uint64(job.Processes + initThreads)})
}

// setResourceLimits lowers the soft and the hard limits. It never asks for more than the present hard limit.
func setResourceLimits(limits []resourceLimit) error {
	for _, limit := range limits {
		var current syscall.Rlimit
		if err := syscall.Getrlimit(limit.resource, &current); err != nil {
			return err
		}
		value := min(limit.value, current.Max)
		if err := syscall.Setrlimit(limit.resource, &syscall.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("set resource limit %d: %w", limit.resource, err)
		}
	}
	return nil
}

// dropPrivileges leaves this thread nothing that would survive an exec.
func (c *command) dropPrivileges() error {
	// A container starts with an empty bounding set.
	if !c.InPlace {
		if err := emptyBoundingSet(); err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	var kept [2]unix.CapUserData
	if c.OwnUser {
		// The command needs these two to change user, and loses them as it does.
		kept[0].Permitted = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
		kept[0].Effective = kept[0].Permitted
	}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &kept[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

// emptyBoundingSet drops one capability after another, until the kernel knows of no more.
func emptyBoundingSet() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// installFilter puts this thread under the seccomp filter of a mode, and returns the filter's listener or noFD.
func installFilter(mode box.Mode) (int, error) {
	filter, err := syscalls.Filter(mode)
	if err != nil {
		return noFD, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	needsListener := mode.Notifies() && !mode.Traced
	var flags uintptr
	if needsListener {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	if needsListener && mode.Writes && hasLandlock() {
		// Otherwise a signal would start a call again that the broker has carried out. Both came with Linux 5.19.
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return noFD, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	if !needsListener {
		return noFD, nil
	}
	return int(listener), nil
}
