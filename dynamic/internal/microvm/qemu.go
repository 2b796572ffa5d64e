package microvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
)

// QEMU's accelerators.
const (
	kvm       = "kvm"
	emulation = "tcg"
)

const (
	// kvmTrialTimeout is short, since some hosts offer KVM that boots no ordinary guest.
	kvmTrialTimeout = 4 * time.Second
	bootTimeout     = 2 * time.Minute
)

// The descriptors that QEMU inherits.
const (
	portFD  = 3 // the serial port to the agent
	extraFD = 4 // the control socket of a machine that is booted, or the snapshot of one that is restored
)

// qemu implements monitor with QEMU's microvm machine.
type qemu struct {
	program     string
	accelerator string // empty until the first snapshot
}

func findQEMU() (*qemu, error) {
	program, err := exec.LookPath("qemu-system-x86_64")
	if err != nil {
		return nil, errors.New("QEMU is not installed\n  next: apt install qemu-system-x86")
	}
	return &qemu{program: program}, nil
}

func (q *qemu) traits() box.Traits {
	if q.accelerator == kvm {
		return box.Traits{Detail: "QEMU with KVM", Slowness: 2}
	}
	return box.Traits{Detail: "QEMU emulating the processor, which is slow, since KVM does not work here", Slowness: 20}
}

// snapshot also chooses the accelerator, the first time: KVM if a guest boots under it, and otherwise emulation.
func (q *qemu) snapshot(ctx context.Context, h hardware, file string) error {
	if q.accelerator != "" {
		return q.bootAndSave(ctx, h, file, bootTimeout)
	}
	if unix.Access("/dev/kvm", unix.R_OK|unix.W_OK) == nil {
		q.accelerator = kvm
		if q.bootAndSave(ctx, h, file, kvmTrialTimeout) == nil {
			return nil
		}
	}
	q.accelerator = emulation
	return q.bootAndSave(ctx, h, file, bootTimeout)
}

func (q *qemu) bootAndSave(ctx context.Context, h hardware, file string, timeout time.Duration) error {
	control, theirs, err := box.SocketPair()
	if err != nil {
		return err
	}
	defer control.Close()
	machine, err := q.start(h, theirs,
		"-chardev", fmt.Sprint("socket,id=control,fd=", extraFD),
		"-mon", "chardev=control,mode=control")
	if err != nil {
		return err
	}
	defer machine.Remove()
	// Removing the machine ends any read below that is still waiting.
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stopWatchingContext := context.AfterFunc(ctx, machine.Remove)
	defer stopWatchingContext()
	if _, err := io.ReadFull(machine.Conn, make([]byte, len(guest.Ready))); err != nil {
		return agent.WithLog(errors.New("the guest did not come up"), machine.Log())
	}
	if err := save(control, file); err != nil {
		return agent.WithLog(err, machine.Log())
	}
	return nil
}

func (q *qemu) restore(h hardware, file string) (agent.Machine, error) {
	snapshot, err := os.Open(file)
	if err != nil {
		return agent.Machine{}, err
	}
	return q.start(h, snapshot, "-incoming", fmt.Sprint("fd:", extraFD))
}

// start runs QEMU with some more arguments. QEMU inherits extra as extraFD, and start closes it.
func (q *qemu) start(h hardware, extra *os.File, more ...string) (agent.Machine, error) {
	defer extra.Close()
	port, theirs, err := box.SocketPair()
	if err != nil {
		return agent.Machine{}, err
	}
	defer theirs.Close()
	var log box.Tail
	cmd := exec.Command(q.program, append(q.arguments(h), more...)...) //nolint:noctx // it has a life of its own
	cmd.Env = []string{}
	cmd.Stdout = &log
	cmd.Stderr = &log
	cmd.ExtraFiles = []*os.File{theirs, extra}
	gone, err := box.StartTied(cmd)
	if err != nil {
		return agent.Machine{}, errors.Join(err, port.Close())
	}
	remove := func() {
		_ = cmd.Process.Kill()
		_ = port.Close()
		<-gone
	}
	return agent.Machine{Conn: port, Log: log.String, Remove: remove}, nil
}

func (q *qemu) arguments(h hardware) []string {
	processor := "host"
	// The guest holds no secret for its kernel's mitigations to protect.
	kernelLine := "console=ttyS0 quiet panic=-1 reboot=t mitigations=off"
	if q.accelerator == emulation {
		processor = "Nehalem-v1"
		// The guest cannot measure an emulated counter, and would wait for a timer that it does not have.
		kernelLine += fmt.Sprintf(" tsc_early_khz=%d tsc=reliable", counterKilohertz())
	}
	disk := strings.ReplaceAll(h.disk, ",", ",,") // a single comma would start another option
	return []string{
		"-machine", "microvm",
		"-accel", q.accelerator,
		"-cpu", processor,
		"-smp", "1",
		"-m", fmt.Sprint(h.memoryBytes>>20, "M"),
		"-nodefaults",
		"-no-user-config",
		"-nic", "none",
		"-display", "none",
		"-no-reboot",
		"-serial", "stdio",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-kernel", h.kernel,
		"-initrd", h.initramfs,
		"-append", kernelLine + " -- machine",
		"-chardev", fmt.Sprint("socket,id=port,fd=", portFD),
		"-device", "virtio-serial-device,max_ports=2",
		"-device", "virtserialport,chardev=port",
		"-drive", "id=disk,if=none,format=raw,readonly=on,file=" + disk,
		"-device", "virtio-blk-device,drive=disk",
	}
}
