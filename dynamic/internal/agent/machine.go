package agent

import (
	"errors"
	"io"
	"os/exec"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// Machine is a container, a virtual machine or a process, with an agent in it.
type Machine struct {
	// ID is the name by which Docker knows it, if it is a container.
	ID string
	// Conn leads to the agent.
	Conn io.ReadWriteCloser
	// Spec is the job as the agent is to run it.
	Spec sandbox.Spec
	// Disk are the host folders that the job writes to.
	Disk []sandbox.Mount
	// Prefilled is how many bytes vet copied into those before the job started.
	Prefilled int64
	// OverMemory reports whether the machine uses too much memory. It is set where nothing else bounds that.
	OverMemory func() bool
	// Patience is the longest wait for any one reply.
	Patience time.Duration
	// Log returns what the machine itself has printed.
	Log func() string
	// Remove destroys the machine, and returns when nothing is left.
	Remove func()
}

// Spawn starts a process whose input leads to the agent, and fills in Conn, Log and Remove. That input is a socket,
// since under gVisor a server could open a pipe again through /proc.
// cleanUp is called once the process is gone, or has failed to start.
func (m *Machine) Spawn(cmd *exec.Cmd, cleanUp func()) error {
	ours, theirs, err := box.SocketPair()
	if err != nil {
		cleanUp()
		return err
	}
	defer theirs.Close()
	var log box.Tail
	m.Conn = ours
	m.Log = log.String
	cmd.Stdin = theirs
	cmd.Stdout = &log
	cmd.Stderr = &log
	cmd.Env = []string{}
	gone, err := box.StartTied(cmd)
	if err != nil {
		cleanUp()
		return errors.Join(err, ours.Close())
	}
	m.Remove = func() {
		_ = cmd.Process.Kill()
		<-gone
		cleanUp()
	}
	return nil
}

// WithLog adds the last lines that a machine printed to an error.
func WithLog(err error, log string) error { return errors.New(err.Error() + safetext.Quote(log, 4)) }
