package microvm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
)

const (
	kvm, emulation = "kvm", "tcg"
	// Some hosts offer KVM that boots no ordinary guest, so it does not get long.
	kvmPatience, emulationPatience = 4 * time.Second, 2 * time.Minute
	// The guest cannot measure an emulated counter, and would wait for a timer that it does not have.
	emulatedClock = " tsc_early_khz=%d tsc=reliable"
	// The descriptors that QEMU inherits.
	portFD, extraFD = 3, 4
)

// qemu implements monitor with QEMU's microvm machine.
type qemu struct {
	program     string
	accelerator string // empty until one has booted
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

func (q *qemu) snapshot(ctx context.Context, h hardware, file string) error {
	if q.accelerator == "" && unix.Access("/dev/kvm", unix.R_OK|unix.W_OK) == nil {
		if q.accelerator = kvm; q.boot(ctx, h, file, kvmPatience) == nil {
			return nil
		}
		q.accelerator = ""
	}
	if q.accelerator == "" {
		q.accelerator = emulation
	}
	return q.boot(ctx, h, file, emulationPatience)
}

func (q *qemu) boot(ctx context.Context, h hardware, file string, patience time.Duration) error {
	control, theirs, err := box.SocketPair()
	if err != nil {
		return err
	}
	defer control.Close()
	machine, err := q.start(h, theirs, "-chardev", fmt.Sprint("socket,id=control,fd=", extraFD), "-mon", "chardev=control,mode=control")
	if err != nil {
		return err
	}
	defer machine.Remove()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, machine.Remove)()
	if _, err = io.ReadFull(machine.Conn, make([]byte, len(guest.Ready))); err != nil {
		err = errors.New("the guest did not come up")
	} else {
		err = save(control, file)
	}
	if err != nil {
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

// start closes extra, which QEMU inherits.
func (q *qemu) start(h hardware, extra *os.File, more ...string) (machine agent.Machine, err error) {
	defer extra.Close()
	port, theirs, err := box.SocketPair()
	if err != nil {
		return machine, err
	}
	defer theirs.Close()
	var log box.Tail
	cmd := exec.Command(q.program, append(q.arguments(h), more...)...) //nolint:noctx // the sandbox has a life of its own
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = []string{}, &log, &log, []*os.File{theirs, extra}
	gone, err := box.StartTied(cmd)
	if err != nil {
		return machine, errors.Join(err, port.Close())
	}
	return agent.Machine{Conn: port, Log: log.String, Remove: func() {
		_, _ = cmd.Process.Kill(), port.Close()
		<-gone
	}}, nil
}

func (q *qemu) arguments(h hardware) []string {
	// The guest holds no secret for its kernel's mitigations to protect.
	processor, kernelLine := "host", "console=ttyS0 quiet panic=-1 reboot=t mitigations=off"
	if q.accelerator == emulation {
		processor, kernelLine = "Nehalem-v1", kernelLine+fmt.Sprintf(emulatedClock, counterKilohertz())
	}
	return []string{
		"-machine", "microvm", "-accel", q.accelerator, "-cpu", processor, "-smp", "1", "-m", fmt.Sprint(h.memoryBytes>>20, "M"),
		"-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-kernel", h.kernel, "-initrd", h.initramfs, "-append", kernelLine + " -- machine",
		"-chardev", fmt.Sprint("socket,id=port,fd=", portFD), "-device", "virtio-serial-device,max_ports=2", "-device", "virtserialport,chardev=port",
		"-drive", "id=disk,if=none,format=raw,readonly=on,file=" + strings.ReplaceAll(h.disk, ",", ",,"), "-device", "virtio-blk-device,drive=disk",
	}
}

// save has QEMU migrate its machine into a file, by its machine protocol.
func save(control *net.UnixConn, file string) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	defer out.Close()
	for _, command := range []struct {
		text   string
		rights []byte
	}{
		{text: `{"execute": "qmp_capabilities"}`},
		{text: `{"execute": "migrate-set-capabilities", "arguments": {"capabilities": [{"capability": "events", "state": true}]}}`},
		{text: `{"execute": "migrate-set-parameters", "arguments": {"max-bandwidth": 100000000000}}`},
		{`{"execute": "getfd", "arguments": {"fdname": "snapshot"}}`, unix.UnixRights(int(out.Fd()))},
		{text: `{"execute": "migrate", "arguments": {"uri": "fd:snapshot"}}`},
	} {
		if _, _, err := control.WriteMsgUnix([]byte(command.text), command.rights, nil); err != nil {
			return err
		}
	}
	for messages := json.NewDecoder(control); ; {
		var message struct {
			Error struct{ Desc string }
			Data  struct{ Status string }
		}
		switch err := messages.Decode(&message); {
		case err != nil || message.Data.Status == "completed":
			return err
		case message.Error.Desc != "" || message.Data.Status == "failed":
			return fmt.Errorf("QEMU could not save the machine: %s", message.Error.Desc)
		}
	}
}
