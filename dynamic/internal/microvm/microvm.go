// Package microvm runs each sandbox in a virtual machine that has no network device, restored from a clean snapshot.
package microvm

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
	"vet.invalid/vet/internal/sandbox"
)

// guestMemory is added to a job's own, for the guest's kernel, its cache of the disk, and vet-init.
const guestMemory = 512 << 20

// monitor is a virtual machine monitor. Its machines have one read-only disk, one serial port to the agent, and no
// other device.
type monitor interface {
	// snapshot boots a machine until its guest is ready, and saves it to a file.
	snapshot(ctx context.Context, h hardware, file string) error
	// restore starts a machine from such a file. It fills in the Machine's Conn, Log and Remove.
	restore(h hardware, file string) (agent.Machine, error)
	// traits returns the Detail and the Slowness of its machines.
	traits() box.Traits
}

// hardware is what a machine is made of.
type hardware struct {
	kernel, initramfs, disk string // files of the host
	memoryBytes             int64
}

// Engine implements box.Engine.
type Engine struct {
	monitor monitor
	dir     string
	base    hardware // with a blank disk, and no memory

	lock      sync.Mutex
	snapshots map[int64]string  // by the size of memory
	disks     map[string]string // by what they hold
}

// Open takes the newest kernel in /boot, unless it is given one.
func Open(work, givenKernel string) (*Engine, error) {
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("vet has a microVM only for amd64")
	}
	found, err := findQEMU()
	if err != nil {
		return nil, err
	}
	kernel, err := findKernel(givenKernel)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(work, "vm-")
	if err != nil {
		return nil, err
	}
	e := newEngine(found, dir, kernel)
	if err := e.writeBase(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func newEngine(m monitor, dir, kernel string) *Engine {
	return &Engine{
		monitor:   m,
		dir:       dir,
		base:      hardware{kernel: kernel, initramfs: dir + "/initramfs", disk: dir + "/blank"},
		snapshots: map[int64]string{},
		disks:     map[string]string{},
	}
}

// writeBase writes the files that every snapshot is booted from.
func (e *Engine) writeBase() error {
	if err := writeInitramfs(e.base.initramfs, e.base.kernel); err != nil {
		return err
	}
	return os.WriteFile(e.base.disk, make([]byte, 4096), 0o600)
}

// Traits implements box.Engine.
func (e *Engine) Traits() box.Traits {
	e.lock.Lock()
	defer e.lock.Unlock()
	traits := e.monitor.traits()
	traits.OwnKernel = true
	traits.BlindSpots = []string{"what a server holds back in a virtual machine, which it can tell that it is in"}
	return traits
}

// Close implements box.Engine.
func (e *Engine) Close() { _ = os.RemoveAll(e.dir) }

// Create implements box.Maker.
func (e *Engine) Create(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (box.Box, error) {
	if slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Access == sandbox.Writable }) {
		return nil, errors.New("a microVM cannot write to the host's folders")
	}
	h, snapshot, err := e.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	start := func() (agent.Machine, error) { return e.start(spec, h, snapshot) }
	b, err := agent.Connect(ctx, spec, mode, journal, start)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// start restores a machine for a job, and wakes its guest.
func (e *Engine) start(spec sandbox.Spec, h hardware, snapshot string) (agent.Machine, error) {
	machine, err := e.monitor.restore(h, snapshot)
	if err != nil {
		return agent.Machine{}, err
	}
	machine.Spec = onDisk(spec)
	machine.Patience = 2 * time.Minute
	_, _ = machine.Conn.Write(wakeMessage()) // if the machine is gone, its agent will not answer either
	return machine, nil
}

// wakeMessage returns the time in nanoseconds, followed by a random seed.
func wakeMessage() []byte {
	message := make([]byte, guest.WakeSize)
	_, _ = rand.Read(message)
	binary.BigEndian.PutUint64(message, uint64(time.Now().UnixNano()))
	return message
}

// prepare returns the hardware and the snapshot for a job. It makes only what no earlier job has needed.
func (e *Engine) prepare(ctx context.Context, spec sandbox.Spec) (hardware, string, error) {
	e.lock.Lock()
	defer e.lock.Unlock()
	h := e.base
	h.memoryBytes = spec.Limits.MemoryBytes + spec.Limits.ScratchBytes + guestMemory
	// The snapshot is taken with the blank disk, so its guest has seen nothing of any job.
	snapshot, err := e.snapshotFor(ctx, h)
	if err != nil {
		return hardware{}, "", fmt.Errorf("boot %s: %w", h.kernel, err)
	}
	if h.disk, err = e.diskFor(spec); err != nil {
		return hardware{}, "", fmt.Errorf("write the microVM's disk: %w", err)
	}
	return h, snapshot, nil
}

// snapshotFor returns the file of a snapshot with some size of memory. The caller holds the lock.
func (e *Engine) snapshotFor(ctx context.Context, h hardware) (string, error) {
	if file, exists := e.snapshots[h.memoryBytes]; exists {
		return file, nil
	}
	file := fmt.Sprint(e.dir, "/snapshot", len(e.snapshots))
	if err := e.monitor.snapshot(ctx, h, file); err != nil {
		return "", err
	}
	e.snapshots[h.memoryBytes] = file
	return file, nil
}

// diskFor returns the file of a disk that holds a job's folders. The caller holds the lock.
func (e *Engine) diskFor(spec sandbox.Spec) (string, error) {
	contents := fmt.Sprint(spec.Layers, spec.Mounts)
	if file, exists := e.disks[contents]; exists {
		return file, nil
	}
	file := fmt.Sprint(e.dir, "/disk", len(e.disks))
	if err := writeDisk(file, spec); err != nil {
		return "", err
	}
	e.disks[contents] = file
	return file, nil
}
