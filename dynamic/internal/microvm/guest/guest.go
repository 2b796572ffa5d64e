// Package guest is the first process of a microVM.
package guest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/native"
)

// What the host and the guest agree on.
const (
	// EarlyModules starts the file name of each kernel module that is loaded before the snapshot.
	// The name goes on with a number, which gives the order of loading.
	EarlyModules = "early"
	// LateModules is the same for the disk's driver. That comes after the snapshot, so each run can have another disk.
	LateModules = "late"
	// Ready is written when it is time for the snapshot.
	Ready = "ready\n"
	// WakeSize is the length of what the host then sends: the time in nanoseconds, and a seed.
	WakeSize = timeSize + seedSize
	// Disk is where the disk is mounted.
	Disk = "/disk"
)

const (
	timeSize = 8
	seedSize = 32
)

// Run waits to be restored from a snapshot, and then serves a native sandbox.
func Run() error {
	if os.Getpid() != 1 {
		return errors.New("this is not the first process of a machine")
	}
	err := serve()
	// To exit would bury the reason under a kernel panic.
	fmt.Fprintln(os.Stderr, "vet-init:", err)
	_ = unix.IoctlSetInt(unix.Stderr, unix.TCSBRK, 1) // waits for the console
	return unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART)
}

func serve() error {
	// The modules are opened first, since they are out of reach once the initramfs is left.
	early, err := openModules(EarlyModules)
	if err != nil {
		return err
	}
	late, err := openModules(LateModules)
	if err != nil {
		return err
	}
	if err := leaveInitramfs(); err != nil {
		return err
	}
	if err := loadModules(early); err != nil {
		return err
	}
	port, err := awaitDevice("/dev/vport*p1")
	if err != nil {
		return err
	}
	if _, err := port.WriteString(Ready); err != nil {
		return err
	}
	// The snapshot is taken here. What follows happens in each machine that is restored from it.
	if err := wake(port); err != nil {
		return fmt.Errorf("wake up: %w", err)
	}
	if err := mountDisk(late); err != nil {
		return fmt.Errorf("mount the disk: %w", err)
	}
	return agent.Serve(port, native.Engine{})
}

// openModules opens the modules of one stage, in the order in which they are to be loaded.
func openModules(stage string) ([]*os.File, error) {
	files, _ := filepath.Glob("/" + stage + "-*")
	var modules []*os.File
	for _, file := range files {
		module, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

func loadModules(modules []*os.File) error {
	for _, module := range modules {
		if err := unix.FinitModule(int(module.Fd()), "", 0); err != nil {
			return fmt.Errorf("load %s: %w", module.Name(), err)
		}
	}
	return nil
}

// leaveInitramfs moves to a new root with /tmp, /proc and /dev, because a sandbox cannot pivot away from an initramfs.
func leaveInitramfs() error {
	if err := mountOnNewFolder("tmpfs", "/new", "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	if err := os.Chdir("/new"); err != nil {
		return err
	}
	if err := os.Mkdir("tmp", 0o755); err != nil {
		return err
	}
	if err := mountOnNewFolder("proc", "proc", "proc", 0, ""); err != nil {
		return err
	}
	if err := mountOnNewFolder("devtmpfs", "dev", "devtmpfs", 0, ""); err != nil {
		return err
	}
	if err := unix.Mount(".", "/", "", unix.MS_MOVE, ""); err != nil {
		return err
	}
	if err := unix.Chroot("."); err != nil {
		return err
	}
	return os.Chdir("/")
}

func mountDisk(drivers []*os.File) error {
	if err := loadModules(drivers); err != nil {
		return err
	}
	return mountOnNewFolder("/dev/vda", Disk, "ext4", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, "")
}

// mountOnNewFolder is unix.Mount, for a target that does not exist yet.
func mountOnNewFolder(source, target, kind string, flags uintptr, options string) error {
	if err := os.Mkdir(target, 0o755); err != nil {
		return err
	}
	return unix.Mount(source, target, kind, flags, options)
}

// awaitDevice opens the first device that matches a pattern, once its driver has made it.
func awaitDevice(pattern string) (*os.File, error) {
	const tries = 500
	for range tries {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return os.OpenFile(found[0], os.O_RDWR, 0)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("no device %s appeared", pattern)
}
