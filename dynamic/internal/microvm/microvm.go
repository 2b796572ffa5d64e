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

// guestMemory is for the guest's kernel, its cache of the disk, and vet-init.
const guestMemory = 512 << 20

// monitor is a virtual machine monitor. Its machines have one read-only disk, one serial port to the agent, and no other device.
type monitor interface {
	// snapshot boots a machine until its guest is ready, and saves it to a file.
	snapshot(ctx context.Context, h hardware, file string) error
	restore(h hardware, file string) (agent.Machine, error)
	traits() box.Traits
}

type hardware struct {
	kernel, initramfs, disk string
	memoryBytes             int64
}

// Engine implements box.Engine.
type Engine struct {
	monitor monitor
	dir     string
	base    hardware

	lock      sync.Mutex
	snapshots map[int64]string  // by the size of memory
	disks     map[string]string // by what they hold
}

// Open takes the newest kernel in /boot, unless it is given one.
func Open(work, kernel string) (e *Engine, err error) {
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("vet has a microVM only for amd64")
	}
	e = &Engine{snapshots: map[int64]string{}, disks: map[string]string{}}
	if e.monitor, err = findQEMU(); err != nil {
		return nil, err
	}
	if e.base.kernel, err = findKernel(kernel); err != nil {
		return nil, err
	}
	if e.dir, err = os.MkdirTemp(work, "vm-"); err != nil {
		return nil, err
	}
	e.base.initramfs, e.base.disk = e.dir+"/initramfs", e.dir+"/blank"
	if err := errors.Join(writeInitramfs(e.base.initramfs, e.base.kernel), os.WriteFile(e.base.disk, make([]byte, 4096), 0o600)); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Traits implements box.Engine.
func (e *Engine) Traits() box.Traits {
	e.lock.Lock()
	defer e.lock.Unlock()
	traits := e.monitor.traits()
	traits.OwnKernel, traits.Blind = true, []string{"what a server holds back in a virtual machine, which it can tell that it is in"}
	return traits
}

// Close implements box.Engine.
func (e *Engine) Close() { _ = os.RemoveAll(e.dir) }

// Create implements box.Maker.
func (e *Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	if slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.Access == sandbox.Writable }) {
		return nil, errors.New("a microVM cannot write to the host's folders")
	}
	h, snapshot, err := e.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	b, err := agent.Connect(ctx, spec, mode, journal, func() (agent.Machine, error) {
		machine, err := e.monitor.restore(h, snapshot)
		if err != nil {
			return machine, err
		}
		machine.Spec, machine.Patience = onDisk(spec), 2*time.Minute
		wake := make([]byte, guest.WakeSize)
		_, _ = rand.Read(wake)
		binary.BigEndian.PutUint64(wake, uint64(time.Now().UnixNano()))
		_, _ = machine.Conn.Write(wake) // if the machine is gone, its agent will not answer either
		return machine, nil
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// prepare makes what a job needs and an earlier one did not. The snapshot is taken before the guest has seen any of the job.
func (e *Engine) prepare(ctx context.Context, spec sandbox.Spec) (h hardware, snapshot string, err error) {
	e.lock.Lock()
	defer e.lock.Unlock()
	h = e.base
	h.memoryBytes = spec.Limits.MemoryBytes + spec.Limits.ScratchBytes + guestMemory
	if snapshot = e.snapshots[h.memoryBytes]; snapshot == "" {
		snapshot = fmt.Sprint(e.dir, "/snapshot", len(e.snapshots))
		if err := e.monitor.snapshot(ctx, h, snapshot); err != nil {
			return h, "", fmt.Errorf("boot %s: %w", h.kernel, err)
		}
		e.snapshots[h.memoryBytes] = snapshot
	}
	contents := fmt.Sprint(spec.Layers, spec.Mounts)
	if h.disk = e.disks[contents]; h.disk == "" {
		h.disk = fmt.Sprint(e.dir, "/disk", len(e.disks))
		if err := writeDisk(h.disk, spec); err != nil {
			return h, "", fmt.Errorf("write the microVM's disk: %w", err)
		}
		e.disks[contents] = h.disk
	}
	return h, snapshot, nil
}
