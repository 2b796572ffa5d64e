package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/internal/sandbox"
)

// namespaced is a keeper that is a process of its own, in new namespaces.
type namespaced struct {
	box    *Box
	init   *os.Process
	ended  <-chan struct{}
	asking sync.Mutex
}

// initProgram is vet-init if that is beside this program, or else this program.
// It is held open, so that an upgrade does not change it under a vet that is running.
var initProgram = sync.OnceValues(func() (*os.File, error) {
	if beside, err := box.InitProgram(); err == nil {
		return os.Open(beside)
	}
	return os.Open("/proc/self/exe")
})

func (n *namespaced) boot() (int, error) {
	program, err := initProgram()
	if err != nil {
		return noFD, err
	}
	links := n.box.links
	cmd := &exec.Cmd{
		Path: fdPath(programFD), Args: []string{initName}, Env: []string{"GOMAXPROCS=2"}, SysProcAttr: namespaces(n.box.config.OwnUser),
		Stdin: links[0].theirs, Stdout: links[1].theirs, Stderr: links[2].theirs,
		ExtraFiles: []*os.File{links[configFD].theirs, links[requestFD].theirs, links[statusFD].theirs, program},
	}
	ended, err := box.StartTied(cmd)
	if err != nil {
		return noFD, fmt.Errorf("create namespaces: %w", err)
	}
	n.init, n.ended = cmd.Process, ended
	n.box.closeTheirEnds()
	n.box.workers.Go(func() {
		exit := reply{Status: statusKilled}
		_, _ = receive(int(links[statusFD].ours.Fd()), &exit)
		n.box.End(sandbox.Ending{Reason: sandbox.Exited, Status: exit.Status})
	})
	if err := json.NewEncoder(links[configFD].ours).Encode(n.box.config); err != nil {
		return noFD, err
	}
	return awaitReply(int(links[requestFD].ours.Fd()))
}

func namespaces(ownUser bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
	}
	if ownUser {
		ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: 0, Size: 1}, {ContainerID: sandbox.UserID, HostID: box.SpareID, Size: 1}}
		attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = ids, ids, true
		return attributes
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: sandbox.UserID, HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	return attributes
}

func (n *namespaced) launch(record recorder.Config) (*recorder.Recorder, error) {
	listener, err := n.ask(request{Op: opLaunch})
	if err != nil || listener == noFD {
		return nil, err
	}
	return recorder.Listen(listener, record), nil
}

func (n *namespaced) ask(req request) (fd int, err error) {
	n.asking.Lock()
	defer n.asking.Unlock()
	// Control keeps the descriptor from being closed and used again meanwhile.
	raw, _ := n.box.links[requestFD].ours.SyscallConn()
	fd = noFD
	closed := raw.Control(func(socket uintptr) {
		if err = send(int(socket), req, noFD); err == nil {
			fd, err = awaitReply(int(socket))
		}
	})
	return fd, errors.Join(closed, err)
}

// kill ends init, which makes the kernel kill all the rest.
func (n *namespaced) kill() {
	if n.init != nil {
		_ = n.init.Kill()
	}
}

func (n *namespaced) gone() <-chan struct{} {
	if n.init == nil {
		never := make(chan struct{})
		close(never)
		return never
	}
	return n.ended
}
