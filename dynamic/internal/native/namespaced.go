package native

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/internal/sandbox"
)

// namespacedInit is an initProcess that is a process of its own, in new namespaces. That process runs runInit.
type namespacedInit struct {
	box     *Box
	process *os.Process // nil until it has started
	ended   <-chan struct{}
	asking  sync.Mutex
}

// initProgram is vet-init if that is beside this program, or else this program.
// It is held open, so that an upgrade does not change it under a vet that is running.
var initProgram = sync.OnceValues(func() (*os.File, error) {
	if beside, err := box.InitProgram(); err == nil {
		return os.Open(beside)
	}
	return os.Open("/proc/self/exe")
})

func (n *namespacedInit) boot() (int, error) {
	program, err := initProgram()
	if err != nil {
		return noFD, err
	}
	channels := &n.box.channels
	cmd := &exec.Cmd{
		Path:        fdPath(programFD),
		Args:        []string{initName},
		Env:         []string{"GOMAXPROCS=2"},
		SysProcAttr: namespaces(n.box.config.OwnUser),
		Stdin:       channels[stdinFD].theirs,
		Stdout:      channels[stdoutFD].theirs,
		Stderr:      channels[stderrFD].theirs,
		ExtraFiles: []*os.File{
			channels[configFD].theirs, channels[requestFD].theirs, channels[statusFD].theirs, program,
		},
	}
	ended, err := box.StartTied(cmd)
	if err != nil {
		return noFD, fmt.Errorf("create namespaces: %w", err)
	}
	n.process = cmd.Process
	n.ended = ended
	channels.closeTheirs()
	n.box.workers.Go(n.awaitExit)
	if err := n.box.sendConfig(); err != nil {
		return noFD, err
	}
	return awaitReply(int(channels[requestFD].ours.Fd()))
}

// awaitExit notes the command's exit. If init dies without reporting one, the command was killed with it.
func (n *namespacedInit) awaitExit() {
	exit := reply{Status: statusKilled}
	_, _ = receive(int(n.box.channels[statusFD].ours.Fd()), &exit)
	n.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: exit.Status})
}

// namespaces returns the attributes with which init is started.
func namespaces(ownUser bool) *syscall.SysProcAttr {
	if ownUser {
		// Init is root, as vet is, and the command will be SpareID.
		ids := []syscall.SysProcIDMap{
			{ContainerID: 0, HostID: 0, Size: 1},
			{ContainerID: sandbox.UserID, HostID: box.SpareID, Size: 1},
		}
		return &syscall.SysProcAttr{
			Cloneflags:                 syscalls.NewNamespaces,
			UidMappings:                ids,
			GidMappings:                ids,
			GidMappingsEnableSetgroups: true,
		}
	}
	// Both are vet's own user. That is not root inside, so init keeps only ambient capabilities across its exec.
	return &syscall.SysProcAttr{
		Cloneflags:  syscalls.NewNamespaces,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE,
		},
	}
}

func (n *namespacedInit) launch(record recorder.Config) (*recorder.Recorder, error) {
	listener, err := n.ask(request{Op: opLaunch})
	if err != nil {
		return nil, err
	}
	if listener == noFD {
		return nil, nil
	}
	return recorder.Listen(listener, record), nil
}

func (n *namespacedInit) ask(req request) (int, error) {
	n.asking.Lock()
	defer n.asking.Unlock()
	conn, _ := n.box.channels[requestFD].ours.SyscallConn()
	return withDescriptor(conn, func(socket int) (int, error) {
		if err := send(socket, req, noFD); err != nil {
			return noFD, err
		}
		return awaitReply(socket)
	})
}

// kill ends init, which makes the kernel kill all the rest.
func (n *namespacedInit) kill() {
	if n.process != nil {
		_ = n.process.Kill()
	}
}

func (n *namespacedInit) gone() <-chan struct{} {
	if n.process == nil {
		already := make(chan struct{})
		close(already)
		return already
	}
	return n.ended
}
