// Package guest is the first process of a microVM.
package guest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/native"
)

// What the host and the guest agree on.
const (
	// EarlyModules starts the names of kernel modules, which go on with the order in which they are loaded.
	EarlyModules = "early"
	// LateModules are the disk's driver. It comes after the snapshot, so that each run can have another disk.
	LateModules = "late"
	// Ready is written when it is time for the snapshot.
	Ready = "ready\n"
	// WakeSize is the length of what the host then sends: the time in nanoseconds, and a seed.
	WakeSize = 8 + 32
	// Disk is where the disk is mounted.
	Disk = "/disk"
)

// Run waits to be restored from a snapshot, and then serves a native sandbox.
func Run() error {
	if os.Getpid() != 1 {
		return errors.New("this is not the first process of a machine")
	}
	// To exit would bury the reason under a kernel panic.
	fmt.Fprintln(os.Stderr, "vet-init:", serve())
	_ = unix.IoctlSetInt(2, unix.TCSBRK, 1) // waits for the console
	return unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART)
}

func serve() error {
	early, earlyErr := openModules(EarlyModules)
	late, lateErr := openModules(LateModules)
	if err := errors.Join(earlyErr, lateErr, leaveInitramfs(), load(early)); err != nil {
		return err
	}
	port, err := openDevice("/dev/vport*p1")
	if err != nil {
		return err
	}
	if _, err := port.WriteString(Ready); err != nil {
		return err
	}
	if err := wake(port); err != nil {
		return fmt.Errorf("wake up: %w", err)
	}
	if err := errors.Join(load(late), os.Mkdir(Disk, 0o755), unix.Mount("/dev/vda", Disk, "ext4", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, "")); err != nil {
		return fmt.Errorf("mount the disk: %w", err)
	}
	return agent.Serve(port, native.Engine{})
}

func openModules(prefix string) (modules []*os.File, err error) {
	files, _ := filepath.Glob("/" + prefix + "-*")
	for _, file := range files {
		module, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

func load(modules []*os.File) error {
	for _, module := range modules {
		if err := unix.FinitModule(int(module.Fd()), "", 0); err != nil {
			return fmt.Errorf("load %s: %w", module.Name(), err)
		}
	}
	return nil
}

// leaveInitramfs is needed because a sandbox cannot pivot away from it.
func leaveInitramfs() error {
	errs := []error{os.Mkdir("/new", 0o755), unix.Mount("tmpfs", "/new", "tmpfs", 0, "mode=755"), os.Chdir("/new"), os.Mkdir("tmp", 0o755)}
	for folder, kind := range map[string]string{"proc": "proc", "dev": "devtmpfs"} {
		errs = append(errs, os.Mkdir(folder, 0o755), unix.Mount(kind, folder, kind, 0, ""))
	}
	return errors.Join(append(errs, unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."), os.Chdir("/"))...)
}

func openDevice(pattern string) (*os.File, error) {
	for range 500 {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return os.OpenFile(found[0], os.O_RDWR, 0)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("no device %s appeared", pattern)
}

// wake sets right what every copy of a snapshot would otherwise share: its time and its random numbers.
func wake(port *os.File) error {
	message := make([]byte, WakeSize)
	_, err := io.ReadFull(port, message)
	for ; errors.Is(err, io.EOF); _, err = io.ReadFull(port, message) { // while the host's end is not open
		time.Sleep(10 * time.Millisecond)
	}
	random, openErr := os.OpenFile("/dev/urandom", os.O_WRONLY, 0)
	if err = errors.Join(err, openErr); err != nil {
		return err
	}
	defer random.Close()
	entropy := struct {
		bits, size int32
		seed       [WakeSize - 8]byte
	}{8 * (WakeSize - 8), WakeSize - 8, [WakeSize - 8]byte(message[8:])}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, random.Fd(), unix.RNDADDENTROPY, uintptr(unsafe.Pointer(&entropy))); errno != 0 {
		return errno
	}
	now := unix.NsecToTimeval(int64(binary.BigEndian.Uint64(message)))
	return errors.Join(unix.IoctlSetInt(int(random.Fd()), unix.RNDRESEEDCRNG, 0), unix.Settimeofday(&now))
}
